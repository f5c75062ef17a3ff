package exporter

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestCheckWithFewDescriptorsBlamesNoDevice(t *testing.T) {
	n := newNode(t, "gpu-node")
	n.start().Stop(syscall.SIGTERM)
	said := 0
	for limit := 4; limit <= 64; limit += 1 + limit/8 {
		command := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -n %d; exec "$@"`, limit), "sh", harness.Binary(t)}, n.flags("check", "--health.boot-grace=0")...)...)
		output, _ := command.CombinedOutput()
		switch code := command.ProcessState.ExitCode(); {
		case code == 3 && strings.Contains(string(output), "too many open files"):
			said++
		case code != 0:
			t.Errorf("with %d descriptors it exits %d:\n%.600s", limit, code, output)
		}
	}
	if said == 0 {
		t.Error("no limit was low enough")
	}
}

func TestAServiceThatRunsOutOfDescriptorsHoldsItsVerdicts(t *testing.T) {
	n := newNode(t, "gpu-node")
	exporter := n.start()
	harness.SetPort(t, n.sysfs, "mlx5_0", "rate", "200 Gb/sec (4X HDR)")
	before := problems(exporter.Scrape(t))
	if !strings.Contains(before, "link_degraded") {
		t.Fatalf("raises %q", before)
	}
	var old unix.Rlimit
	pid := exporter.Command.Process.Pid
	harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &old))
	connection, err := net.Dial("tcp", exporter.Address) // The scrape below must need no new one.
	harness.Must(t, err)
	defer connection.Close()
	scrape := scraperOver(t, connection)
	scrape()
	harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: old.Max}, nil))
	if during := scrape(); problems(during) != before || during.Is(0, "ib_scrape_collector_success", "collector=sysfs") != nil {
		t.Errorf("with no descriptors it raises %q, and serves %v", problems(during), during.Select("ib_scrape_collector_success"))
	}
	harness.Must(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &old, nil))
	n.raisesNow(exporter, before)
}

func scraperOver(t *testing.T, connection net.Conn) func() harness.Metrics {
	client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return connection, nil }}}
	return func() harness.Metrics {
		response, err := client.Get("http://" + connection.RemoteAddr().String() + "/metrics")
		harness.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		metrics, err := harness.ParseMetrics(string(body))
		harness.Must(t, err)
		return metrics
	}
}

// A pipe stands in for a slow attribute: opening it waits for a writer, who comes only after the stop.
func TestAStoppedServiceBlamesNoDevice(t *testing.T) {
	n := newNode(t, "qdr-node")
	exporter := n.start()
	slow := n.sysfs + "/class/infiniband/mlx4_0/ports/1/sm_lid"
	harness.Must(t, os.Remove(slow))
	harness.Must(t, syscall.Mkfifo(slow, 0o644))
	scraped := make(chan string)
	go func() {
		body, _ := harness.Get(exporter.URL("/api/v1/status"))
		scraped <- body
	}()
	time.Sleep(300 * time.Millisecond)
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGSTOP))
	time.Sleep(5 * time.Second)
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGCONT))
	resumed := time.Now()
	body := <-scraped
	// If the request had not arrived before the stop, the exporter has since waited in full, and the device is late.
	if !strings.Contains(body, "it was stopped") && time.Since(resumed) < 2*time.Second {
		t.Errorf("the status is %.600s", body)
	}
}

func TestTwoHostsThatShareAStateFileLoseNothing(t *testing.T) {
	a := newNode(t, "gpu-node")
	b := &testNode{t, harness.Unpack(t, "qdr-node"), a.state, a.config}
	slowDown := func(n *testNode, exporter *harness.Process, device string) {
		harness.SetPort(t, n.sysfs, device, "rate", "10 Gb/sec (4X SDR)")
		if got := problems(exporter.Scrape(t)); !strings.Contains(got, "link_degraded") {
			t.Fatalf("raises %q", got)
		}
	}
	first := a.start("--node.name=a")
	slowDown(a, first, "mlx5_2")
	second := b.start("--node.name=b")
	slowDown(b, second, "mlx4_0")
	harness.Eventually(t, time.Minute, func() error {
		if first.Scrape(t).Is(1, "ib_state_file_shared") == nil {
			return nil
		}
		return second.Scrape(t).Is(1, "ib_state_file_shared")
	})
	for round := range 3 {
		first.Stop(syscall.SIGTERM)
		second.Stop(syscall.SIGTERM)
		for name, n := range map[string]*testNode{"a": a, "b": b} {
			if output, _ := n.run("check", "--node.name="+name, "--health.boot-grace=0"); !strings.Contains(output, "link_degraded") {
				t.Fatalf("in round %d, check on %s says:\n%s", round, name, output)
			}
		}
		second, first = b.start("--node.name=b"), a.start("--node.name=a")
	}
	if output, err := a.run("forget", "--node.name=a", "mlx5_2"); err != nil {
		t.Fatal(output)
	}
	a.raisesSoon(first, "")
}

func TestAHostThatWasOffKeepsItsHistoryInASharedFile(t *testing.T) {
	a := newNode(t, "gpu-node")
	a.start("--node.name=a").Stop(syscall.SIGTERM)
	(&testNode{t, harness.Unpack(t, "qdr-node"), a.state, a.config}).start("--node.name=b").Stop(syscall.SIGTERM)
	harness.SetPort(t, a.sysfs, "mlx5_2", "rate", "10 Gb/sec (4X SDR)")
	if output, _ := a.run("check", "--node.name=a"); !strings.Contains(output, "link_degraded") || !strings.Contains(output, "shares the state file") {
		t.Error(output)
	}
}

func TestAWildcardInTheConfigDrawsAWarning(t *testing.T) {
	n := newNode(t, "qdr-node")
	harness.SetFile(t, n.config, "ports:\n  - {device: mlx5_*, rate_gbps: 400}")
	for _, args := range [][]string{{"--config.check"}, {"check", "--config.check"}, {"check"}} {
		if output, err := n.run(args...); err != nil || !strings.Contains(output, "did you mean mlx5_.*") {
			t.Errorf("%v gave %v:\n%s", args, err, output)
		}
	}
}

func TestIdleConnectionsCannotUseUpTheDescriptors(t *testing.T) {
	n := newNode(t, "qdr-node")
	exporter := n.start()
	const descriptors = 512
	limit := unix.Rlimit{Cur: descriptors, Max: descriptors}
	harness.Must(t, unix.Prlimit(exporter.Command.Process.Pid, unix.RLIMIT_NOFILE, &limit, nil))
	for range descriptors + 100 {
		connection, err := net.Dial("tcp", exporter.Address)
		harness.Must(t, err)
		defer connection.Close()
	}
	connection, err := net.Dial("tcp", exporter.Address)
	harness.Must(t, err)
	defer connection.Close()
	harness.Must(t, scraperOver(t, connection)().Is(1, "ib_scrape_collector_success", "collector=sysfs"))
	held, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", exporter.Command.Process.Pid))
	if err != nil || len(held) > descriptors*3/4 {
		t.Errorf("it holds %d descriptors: %v", len(held), err)
	}
}
