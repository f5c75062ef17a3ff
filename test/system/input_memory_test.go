//go:build system

package system

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// maxNames lines of longNodeName come close to both limits of a node name map.
const (
	maxNames     = 200_000
	longNodeName = "0x# a-name-that-is-as-long-as-the-largest-map-has-room-for-in-each-of-its-lines\n"
)

// repeated writes a file of a head, as many numbered items as count and size allow, and a tail.
func repeated(t *testing.T, head, item, tail string, count, size int) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "input"))
	harness.Must(t, err)
	out := bufio.NewWriter(file)
	written, _ := out.WriteString(head)
	for i := 0; i < count && written+len(item)+len(tail)+16 < size; i++ {
		n, _ := out.WriteString(strings.ReplaceAll(item, "#", strconv.FormatInt(int64(i), 16)))
		written += n
	}
	_, _ = out.WriteString(tail)
	harness.Must(t, out.Flush())
	harness.Must(t, file.Close())
	return file.Name()
}

// --config.check reads the files as the exporter does, and contacts no one.
func TestPeakMemoryOfTheLargestInputs(t *testing.T) {
	const (
		peers = "--probe.peer-file"
		names = "--fabric.node-name-map"

		all        = 1 << 30
		peerLimit  = 32 << 20
		yamlLimit  = 2 << 20
		namesLimit = 16 << 20
	)
	longName := strings.Repeat("abcdefgh.", 26)
	token := filepath.Join(t.TempDir(), "token")
	harness.SetFile(t, token, meshToken)
	for name, c := range map[string]struct {
		flag, head, item, tail string
		count, size            int
	}{
		"YAML, a group for each host": {peers, "", "- targets: [n#]\n  labels:\n    rack: a\n    row: r#\n", "", 33_000, yamlLimit},
		"YAML, empty groups":          {peers, "", "- {}\n", "", 100_000, yamlLimit},
		"YAML, anchors and aliases":   {peers, "", "- &a# {}\n- *a#\n", "", 66_000, yamlLimit},
		"YAML, one group of labels":   {peers, "- labels: {", "a,", "}", 199_000, yamlLimit},
		"JSON, empty groups":          {peers, "[", "{},", "{}]", all, peerLimit},
		"JSON, one group of labels":   {peers, `[{"labels":{`, `"#":"",`, `"z":""}}]`, all, peerLimit},
		"JSON, the longest names":     {peers, `[{"targets":[`, `"` + longName + `n#",`, `"z"]}]`, 99_999, peerLimit},
		"lines, the longest names":    {peers, "", longName + "n#\r\n", "", 100_000, peerLimit},
		"a host list, five times":     {peers, "", longName + "n[1-100000]\n", "", 5, peerLimit},
		"names, all different":        {names, "", longNodeName, "", maxNames, namesLimit},
		"names, all the same":         {names, "", "0x1 a\n", "", all, namesLimit},
	} {
		t.Run(name, func(t *testing.T) {
			file := repeated(t, c.head, c.item, c.tail, c.count, c.size)
			wantSmallPeak(t, "--config.check", "--probe.token-file="+token, c.flag+"="+file)
		})
	}
}

// Each config is at a limit of its size, its rules or its patterns' steps.
func TestPeakMemoryOfTheLargestConfigs(t *testing.T) {
	const limit, all = 1 << 20, 10_000
	for name, c := range map[string]struct {
		rule  string
		count int
	}{
		"long repeats":           {"- device: " + strings.Repeat("x{1000}", 99) + "#\n", 10},
		"long repeats, optional": {"- device: '#|" + strings.Repeat("x{0,1000}", 33) + "'\n", 10},
		"nested repeats":         {"- device: '#|" + strings.Repeat("((x{0,10}){0,10}){0,10}", 29) + "'\n", 10},
		"Unicode classes":        {"- device: '#|" + strings.Repeat(`\pL?`, 700) + "'\n", 10},
		"every key of each rule": {"- {host: .*|#, device: .*|a#, port: .*|b#, pci_address: .*|c#, board_id: .*|d#, link_layer: e#}\n", all},
		"wide host lists":        {"- host: n#-[1-100000]\n", all},
	} {
		t.Run(name, func(t *testing.T) {
			config := repeated(t, "ports:\n", c.rule, "", c.count, limit)
			wantSmallPeak(t, "check", "--config.file="+config, "--path.sysfs="+harness.Fixture(t, "qdr-node"))
		})
	}
}

func wantSmallPeak(t *testing.T, args ...string) {
	t.Helper()
	const limitMB = 150
	debug.FreeOSMemory()
	harness.Must(t, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // Resets this process's own peak.
	command := exec.Command(harness.Binary(t), args...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	// It is an upper bound: the kernel starts a child's peak at its parent's.
	peakKiB := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if t.Logf("%d MB", peakKiB*1024/1e6); peakKiB*1024 > limitMB*1e6 {
		t.Errorf("that is more than %d MB", limitMB)
	}
}

func TestPeakMemoryOfReloadingTheLargestNameMap(t *testing.T) {
	file := repeated(t, "", longNodeName, "", maxNames, 16<<20)
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "no-rdma"), "--fabric.node-name-map="+file)
	for reloads := 1; reloads <= 5; reloads++ { // The names are read after the line is logged.
		harness.Must(t, exporter.Command.Process.Signal(syscall.SIGHUP))
		harness.Eventually(t, time.Minute, func() error {
			if strings.Count(exporter.Output(), "Reloaded the config") < reloads {
				return errors.New("no reload is logged")
			}
			return nil
		})
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", exporter.Command.Process.Pid))
	harness.Must(t, err)
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB int
	_, err = fmt.Sscan(figure, &peakKiB)
	if t.Logf("%d MB", peakKiB*1024/1e6); err != nil || peakKiB*1024 > 150e6 {
		t.Errorf("that is more than 150 MB, or unreadable: %v", err)
	}
}
