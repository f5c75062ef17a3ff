//go:build lab

package lab

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// A process that gets STOP keeps its connections open and says nothing, as one behind a broken network does.
var burnInSignals = flag.String("burn-in-signals", "KILL", "what TestAcceptance sends to a burn-in, such as KILL,STOP")

const probeAll = "ib_exporter probe --probe.token-file=/etc/token --hosts=10.77.0.[1-4] --probe.duration=50ms"

func TestAcceptance(t *testing.T) {
	guests := boot(t, 4)
	var exporters []*harness.Process
	for _, g := range guests {
		g.setCable(soundCable)
		g.run(t, "echo 'ports: [{min_bandwidth_gbps: 0.005, switch: leaf}]' >/tmp/config.yml")
		// The mesh's own probes are rare and short, so that the traffic is the command's.
		exporters = append(exporters, g.start(t, "--config.file=/tmp/config.yml", "--probe.peer=10.77.0.[1-4]", "--probe.allow-burn-in",
			"--probe.interval=168h", "--probe.latency-interval=168h", "--probe.duration=1ms", "--probe.burst-size=0", "--web.disable-exporter-metrics"))
	}

	t.Run("one slow cable", func(t *testing.T) {
		guests[2].setCable(cable{megabits: 3})
		defer guests[2].setCable(soundCable)
		printed := guests[0].run(t, probeAll+" --format=json 2>/dev/null; test $? = 1")
		var r report.Rack
		harness.Must(t, json.Unmarshal([]byte(printed), &r))
		if len(r.Findings) != 1 || r.Findings[0].Subject != "guest3 rxe0 port 1" || r.Findings[0].Status != rack.PortSlow || len(r.NotMeasured) > 0 {
			t.Fatal(printed)
		}
		t.Logf("after %.0f s and %d tests: %s: %s", r.Seconds, r.Pairs, r.Findings[0].Subject, r.Findings[0].Message)
	})

	for signal := range strings.SplitSeq(*burnInSignals, ",") {
		t.Run("a burn-in gets SIG"+signal, func(t *testing.T) { testEndOfBurnIn(t, guests, signal) })
	}
	for i, exporter := range exporters {
		if raised := exporter.Scrape(t).Raised("ib_problem"); len(raised) > 0 {
			t.Errorf("afterwards %s has %v", guests[i].name, raised)
		}
	}
}

// loadInASecond is a third of what a guest sends under load, and more than the mesh's own probes add up to.
const loadInASecond = 400e3

func testEndOfBurnIn(t *testing.T, guests []*guest, signal string) {
	pid := strings.TrimSpace(guests[0].run(t, ": >/tmp/progress; "+probeAll+" --for=1h >/dev/null 2>/tmp/progress & echo $!"))
	defer func() { _, _ = guests[0].try("kill -KILL " + pid) }() // It may be gone.
	guests[0].run(t, "until grep -q Loading /tmp/progress; do sleep 1; done")
	harness.Eventually(t, patience, func() error {
		if least := slices.Min(sentIn(3*time.Second, guests)); least < 2*loadInASecond {
			return fmt.Errorf("a guest has sent only %g bytes", least)
		}
		return nil
	})
	guests[0].run(t, "kill -"+signal+" "+pid)
	killed, lastLoad := time.Now(), time.Duration(0)
	for time.Since(killed) < 10*time.Second {
		if slices.Max(sentIn(time.Second/2, guests)) > loadInASecond/2 {
			lastLoad = time.Since(killed)
		}
	}
	t.Logf("the load had ended %.1f s after the signal", lastLoad.Seconds())
	if most := slices.Max(sentIn(3*time.Second, guests)); most > 2*loadInASecond {
		t.Errorf("after 10 s, a guest still sends %g bytes in 3 s", most)
	}
	for _, g := range guests {
		awaitNoResources(t, g)
		harness.Eventually(t, patience, func() error { // Every lease is a connection to the peer API.
			_, err := g.try("! netstat -tn | grep ':19316 ' | grep ESTABLISHED")
			return err
		})
	}
	t.Logf("no guest had a queue pair or a session after %.0f s", time.Since(killed).Seconds())
}

// sentIn waits, and returns the bytes that each guest has sent over RDMA meanwhile.
func sentIn(d time.Duration, guests []*guest) []float64 {
	sent := make([]float64, len(guests))
	for i, g := range guests {
		sent[i] = -float64(g.port.rdmaBytes.Load())
	}
	time.Sleep(d)
	for i, g := range guests {
		sent[i] += float64(g.port.rdmaBytes.Load())
	}
	return sent
}
