//go:build stack

package stack

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// subnet is testdata/subnet.txt in ibsim, with opensm as its master.
type subnet struct {
	console io.Writer
	socket  string
}

// node01Cable is the cable from leaf-2 to node01.
const node01Cable = "0x0200000000001200:1"

func startSubnet(t *testing.T) *subnet {
	t.Helper()
	s := &subnet{socket: "IBSIM_SOCKNAME=" + rand.Text()}
	command := exec.Command(harness.Tool(t, "ibsim", "ibsim-utils"), "-s", "testdata/subnet.txt")
	command.Env = append(os.Environ(), s.socket)
	var err error
	s.console, err = command.StdinPipe()
	harness.Must(t, err)
	simulator := harness.StartCommand(t, command)
	harness.Eventually(t, time.Minute, func() error {
		if !strings.Contains(simulator.Output(), "sim> ") {
			return errors.New("ibsim shows no prompt")
		}
		return nil
	})
	log := filepath.Join(t.TempDir(), "opensm.log")
	harness.StartCommand(t, s.client(t, harness.Tool(t, "opensm", "opensm"), "--log_file", log, "--debug", "2"))
	harness.Eventually(t, time.Minute, func() error {
		if content, _ := os.ReadFile(log); !strings.Contains(string(content), "SUBNET UP") {
			return fmt.Errorf("the subnet is not up:\n%s", content)
		}
		return nil
	})
	return s
}

func (s *subnet) client(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(harness.Tool(t, "ibsim-run", "ibsim-utils"), append([]string{program}, args...)...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), s.socket, "OSM_CACHE_DIR="+command.Dir, "OSM_TMP_DIR="+command.Dir)
	return command
}

// tell gives the simulator a console command.
func (s *subnet) tell(t *testing.T, command string) {
	t.Helper()
	_, err := fmt.Fprintln(s.console, command)
	harness.Must(t, err)
}

// startSweeper returns the address of an exporter that has swept the subnet.
func (s *subnet) startSweeper(t *testing.T, name string, flags ...string) string {
	t.Helper()
	return s.runSweeper(t, name, flags...).Address
}

func (s *subnet) runSweeper(t *testing.T, name string, flags ...string) *harness.Process {
	t.Helper()
	archive, err := tree.ParseArchive([]byte(`ib_exporter archive v1
-- class/infiniband/ibsim0/ports/1/ --
state = 4: ACTIVE
phys_state = 5: LinkUp
rate = 40 Gb/sec (4X QDR)
`))
	harness.Must(t, err)
	sweeper := harness.StartExporter(t, s.client(t, harness.Binary(t), append(flags,
		"--node.name="+name, "--path.sysfs="+harness.UnpackArchive(t, archive),
		confirmFlag(), "--collector.fabric", fmt.Sprint("--fabric.interval=", scaled(time.Minute)), "--fabric.timeout=5s")...))
	harness.Eventually(t, time.Minute, func() error { return sweeper.Scrape(t).Is(1, "ib_fabric_sweep_complete") })
	return sweeper
}
