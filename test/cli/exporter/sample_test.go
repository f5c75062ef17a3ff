package exporter

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// load is the rise a second of some counters of one port, by their paths below it.
type load map[string]float64

// busy is 160 Gb/s each way, with the waits and the stray retries of a healthy collective.
func busy() load {
	return load{
		"counters/port_xmit_data": 5e9, "counters/port_rcv_data": 5e9, "counters/port_xmit_packets": 5e6, "counters/port_rcv_packets": 5e6,
		"counters/port_xmit_wait": 2e6, "hw_counters/packet_seq_err": 2,
	}
}

// runJob starts four exporters, and moves their counters until the test ends.
func runJob(t *testing.T, loadOf func(node, rail int) load, flags ...string) (hosts string) {
	t.Helper()
	rates, addresses := map[string]float64{}, make([]string, 4)
	for node := range addresses {
		sysfs := harness.Unpack(t, "gpu-rails")
		addresses[node] = harness.Start(t, append([]string{"--path.sysfs=" + sysfs, fmt.Sprintf("--node.name=gpu%03d", node+1)}, flags...)...).Address
		for rail := range 5 {
			for file, rate := range loadOf(node, rail) {
				rates[filepath.Join(sysfs, fmt.Sprintf("class/infiniband/mlx5_%d/ports/1", rail), file)] = rate
			}
		}
	}
	draft, started := filepath.Join(t.TempDir(), "draft"), time.Now()
	var mover sync.WaitGroup
	t.Cleanup(mover.Wait)
	mover.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			seconds := time.Since(started).Seconds()
			for path, rate := range rates {
				if err := errors.Join(os.WriteFile(draft, fmt.Appendf(nil, "%.0f\n", rate*seconds), 0o644), os.Rename(draft, path)); err != nil {
					t.Error(err)
				}
			}
		}
	})
	return strings.Join(addresses, ",")
}

func sample(t *testing.T, hosts string, code int, patterns ...string) {
	t.Helper()
	command := exec.Command(harness.Binary(t), "check", "--hosts="+hosts, "--sample=3s", "--hosts.timeout=1m")
	output, _ := command.Output()
	t.Logf("\n%s", output)
	if got := command.ProcessState.ExitCode(); got != code {
		t.Errorf("exit code %d, want %d", got, code)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(string(output)), " ")) {
			t.Errorf("the report does not match %s", pattern)
		}
	}
}

func TestTheRetryingPortAndTheUnusedRailHeadASample(t *testing.T) {
	t.Parallel()
	hosts := runJob(t, func(node, rail int) load {
		counters := busy()
		switch {
		case rail == 4, node == 2 && rail == 3:
			return nil
		case node == 1 && rail == 1:
			counters["hw_counters/local_ack_timeout_err"] = 1e4
		}
		return counters
	})
	sample(t, hosts, 1, `^WARNING: 4 hosts over 3 s: 2 findings Made at .* What stands out `+
		`WARNING retries on gpu002 mlx5_1:1 [^:]*once in every \d+ packets that it sent; this affects GPU 00000000:3E:00.0 What to do: [^:]* `+
		`WARNING unused_rail on gpu003 mlx5_3:1 [^:]* on 3 other hosts; this affects GPU 00000000:BE:00.0 What to do: Compare NCCL_IB_HCA`,
		`mlx5_3/1/InfiniBand 3 of 4 0 `)
}

func TestAHealthyJobHasNoFinding(t *testing.T) {
	t.Parallel()
	for name, used := range map[string]func(node, rail int) bool{
		"on every rail":                   func(int, int) bool { return true },
		"on two rails of every host":      func(_, rail int) bool { return rail < 2 },
		"while one host writes to a disk": func(node, rail int) bool { return rail < 4 || node == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hosts := runJob(t, func(node, rail int) load {
				if used(node, rail) {
					return busy()
				}
				return nil
			})
			sample(t, hosts, 0, `^OK: 4 hosts over 3 s: the network looks fine Made at .* By rail `)
		})
	}
}

func TestASidePortThatOneHostLeavesIdleIsNoFindingOfASample(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "config.yml")
	harness.Must(t, os.WriteFile(config, []byte("ports: [{device: mlx5_4, severity: warning}]"), 0o644))
	hosts := runJob(t, func(node, rail int) load {
		if node == 0 && rail == 4 {
			return nil
		}
		return busy()
	}, "--config.file="+config)
	sample(t, hosts, 0, "the network looks fine", "mlx5_4/1/InfiniBand 3 of 4 0 ")
}
