//go:build lab && kubelet

package lab

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/apiserver"
)

// kubeletPatience is for what takes a minute under emulation, unless the machine is loaded.
const kubeletPatience = 8 * time.Minute

// pause keeps a wait from taking the CPU of the guest that it polls.
func pause() { time.Sleep(2 * time.Second) }

// kubernetes is a control plane on this host's loopback address, whose nodes are guests.
type kubernetes struct {
	*apiserver.Server
	kubeconfig string
	nodes      []*guest
}

func startKubernetes(t *testing.T) *kubernetes {
	c := &kubernetes{Server: apiserver.Start(t)}
	c.kubeconfig = c.Kubeconfig(t)
	start := func(program string, args ...string) {
		args = append(args, "--kubeconfig="+c.kubeconfig, "--secure-port=0", "--leader-elect=false")
		harness.StartCommand(t, exec.Command(apiserver.Tool(t, program, "kubernetes-server"), args...))
	}
	start("kube-scheduler")
	start("kube-controller-manager", "--root-ca-file="+c.CAFile,
		"--controllers=daemonset,endpointslice,serviceaccount,root-ca-cert-publisher")

	// A fourth card leads to the API server alone, at the address of its Service, so the guests need no kube-proxy.
	host, port, err := net.SplitHostPort(strings.TrimPrefix(c.URL, "https://"))
	harness.Must(t, err)
	forward := fmt.Sprintf("guestfwd=tcp:10.96.0.1:443-cmd:%s nc %s %s", harness.Tool(t, "busybox", "busybox-static"), host, port)
	c.nodes = bootImage(t, 2, image(t, kernel(t), c.nodeFiles(t)...), "-m", "2048",
		"-netdev", "user,id=api,net=10.96.0.0/24,restrict=on,ipv6=off,"+forward, "-device", "virtio-net-pci,netdev=api,romfile=")
	for _, node := range c.nodes {
		node.run(t, "start-node "+node.address)
		t.Cleanup(func() {
			if t.Failed() {
				logs, _ := node.try("cd /node/var/log && tail -n 15 *.log pods/*/*/*.log | cut -c -400")
				t.Logf("%s logged:\n%s", node.name, logs)
			}
		})
	}
	return c
}

// nodeFiles are what a node has in /bin besides a plain guest's programs.
func (c *kubernetes) nodeFiles(t *testing.T) []string {
	dir := t.TempDir()
	scripts := filepath.Join(harness.Root(t), "test/lab/testdata/kubelet")
	// These are unpacked and not installed, so that no service starts on this host.
	output(t, dir, "sh", "-ec", "apt-get download containerd runc; for deb in *.deb; do dpkg -x $deb .; done")
	output(t, dir, filepath.Join(scripts, "make-images"), image(t, kernel(t)))

	credentials, err := os.ReadFile(c.kubeconfig)
	harness.Must(t, err)
	fromGuest := strings.NewReplacer(c.URL, "https://10.96.0.1", c.CAFile, "/bin/"+filepath.Base(c.CAFile))
	harness.Must(t, os.WriteFile(dir+"/kubeconfig", []byte(fromGuest.Replace(string(credentials))), 0o600))
	return []string{
		apiserver.Tool(t, "kubelet", "kubernetes-node"), apiserver.Tool(t, "coredns", "coredns"),
		dir + "/usr/bin/containerd", dir + "/usr/bin/containerd-shim-runc-v2", dir + "/usr/bin/ctr", dir + "/usr/sbin/runc",
		dir + "/ib_exporter.tar", dir + "/pause.tar", dir + "/kubeconfig", c.CAFile, scripts + "/start-node",
	}
}

// install installs or upgrades the chart, with draining on and the exporter's waits cut short.
func (c *kubernetes) install(t *testing.T, args ...string) {
	t.Setenv("KUBECACHEDIR", t.TempDir())
	t.Log(output(t, harness.Root(t), apiserver.Tool(t, "helm", "kubernetes-helm"), append([]string{
		"upgrade", "--install", "ib-exporter", "deploy/helm/ib-exporter", "--kubeconfig=" + c.kubeconfig,
		"--namespace=monitoring", "--create-namespace",
		"--set=image.repository=localhost/ib_exporter,image.tag=lab,drain.enabled=true",
		"--set=extraArgs={--health.boot-grace=0,--health.confirm=20s}",
	}, args...)...))
}
