//go:build lab

package lab

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// patience is for what takes seconds, unless the machine is loaded.
const patience = 3 * time.Minute

// guest is a virtual machine with one Soft-RoCE device, rxe0, on eth0. eth2 is a spare card.
type guest struct {
	// name is its host name and so its node name: guest1, guest2 and so on.
	name string
	// address is its IP address on the cable.
	address string
	port    *switchPort
	// shell and web are host addresses that QEMU forwards to the guest.
	shell, web string
	// root has its exporter run as root.
	root bool
	// monitor is the socket of QEMU's monitor.
	monitor string
}

// boot starts guests that are cabled to one switch and last as long as the test.
func boot(t testing.TB, count int) []*guest {
	t.Helper()
	return bootImage(t, count, image(t, kernel(t)))
}

// bootImage is boot with an initramfs of the caller's, and more flags for QEMU.
func bootImage(t testing.TB, count int, initramfs string, flags ...string) []*guest {
	t.Helper()
	kernelDir := kernel(t)
	guests, ports := make([]*guest, count), make([]*switchPort, count)
	for i := range ports {
		ports[i] = newSwitchPort(i + 1)
	}
	// t.TempDir can be too long for the path of a socket.
	sockets, err := os.MkdirTemp("", "lab")
	harness.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	for i, port := range ports {
		g := &guest{
			name: fmt.Sprint("guest", port.number), address: fmt.Sprint("10.77.0.", port.number), port: port,
			shell: harness.FreeAddress(t), web: harness.FreeAddress(t),
		}
		g.monitor = filepath.Join(sockets, g.name+"-monitor")
		listener, err := net.Listen("unix", filepath.Join(sockets, g.name))
		harness.Must(t, err)
		t.Cleanup(func() { listener.Close() })
		go port.serve(listener, ports)
		qemu := g.qemu(t, filepath.Join(kernelDir, "vmlinuz"), initramfs, listener.Addr().String())
		qemu.Args = append(qemu.Args, flags...)
		harness.StartCommand(t, qemu)
		guests[i] = g
	}
	for _, g := range guests {
		harness.Eventually(t, patience, func() error {
			_, err := g.within(2*time.Second, "grep ACTIVE /sys/class/infiniband/rxe0/ports/1/state")
			return err
		})
	}
	return guests
}

func (g *guest) qemu(t testing.TB, vmlinuz, initramfs, socket string) *exec.Cmd {
	command := exec.Command(harness.Tool(t, "qemu-system-x86_64", "qemu-system-x86"),
		"-accel", "tcg", "-cpu", "max", "-m", "512",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", vmlinuz, "-initrd", initramfs,
		"-append", fmt.Sprint("console=ttyS0 quiet panic=-1 mitigations=off number=", g.port.number),
		"-netdev", "stream,id=cable,server=off,addr.type=unix,addr.path="+socket,
		"-device", fmt.Sprintf("virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:77:00:%02x,speed=100000,duplex=full", g.port.number),
		"-netdev", fmt.Sprintf("user,id=host,restrict=on,ipv6=off,hostfwd=tcp:%s-:7000,hostfwd=tcp:%s-:19315", g.shell, g.web),
		"-device", "virtio-net-pci,netdev=host,romfile=",
		"-netdev", "hubport,id=spare,hubid=0", "-device", "virtio-net-pci,netdev=spare,id=spare-card,romfile=,speed=100000,duplex=full",
		"-monitor", "unix:"+g.monitor+",server=on,wait=off")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// setCable replaces the guest's cable, without a loss of link.
func (g *guest) setCable(c cable) { g.port.cable.Store(&c) }

// run runs a shell script as root and returns all that it printed. What it
// leaves in the background must have its output redirected.
func (g *guest) run(t testing.TB, script string) string {
	t.Helper()
	printed, err := g.try(script)
	harness.Must(t, err)
	return printed
}

// try is run for a script that may fail.
func (g *guest) try(script string) (string, error) { return g.within(patience, script) }

func (g *guest) within(limit time.Duration, script string) (string, error) {
	conn, err := net.Dial("tcp", g.shell)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(limit))
	if _, err := fmt.Fprintf(conn, "(\n%s\n) </dev/null 2>&1; echo \"[exit $?]\"; exit\n", script); err != nil {
		return "", err
	}
	all, err := io.ReadAll(conn)
	printed, succeeded := strings.CutSuffix(string(all), "[exit 0]\n")
	if !succeeded {
		return printed, fmt.Errorf("%s: %s: %w\n%s", g.name, script, cmp.Or(err, io.EOF), printed)
	}
	return printed, nil
}

// unprivileged makes a command run as the packaged service would at worst: not
// as root, and with 8 MiB of lockable memory.
func unprivileged(command string) string {
	return fmt.Sprintf(`ulimit -l 8192 && su exporter -c 'exec %s'`, command)
}

// start runs the exporter unprivileged, with the lab's token and no boot grace,
// until stop or the end of the test. The result is good for Scrape and URL.
func (g *guest) start(t testing.TB, flags ...string) *harness.Process {
	t.Helper()
	command := "ib_exporter --probe.token-file=/etc/token --health.boot-grace=0 " + strings.Join(flags, " ")
	if !g.root {
		command = unprivileged(command)
	}
	g.run(t, "("+command+") >/tmp/log 2>&1 &")
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := g.try("grep -v tls_config.go /tmp/log | tail -n 30")
			t.Logf("the exporter of %s said:\n%s", g.name, log)
		}
		g.stop(t)
	})
	harness.Eventually(t, patience, func() error {
		_, err := g.try("wget -q -O- http://127.0.0.1:19315/-/ready")
		return err
	})
	return &harness.Process{Address: g.web}
}

// stop kills the guest's exporter, if it runs, as a crash would.
func (g *guest) stop(t testing.TB) {
	t.Helper()
	g.run(t, "while pids=$(pidof ib_exporter); do kill -9 $pids; usleep 20000; done; true")
}
