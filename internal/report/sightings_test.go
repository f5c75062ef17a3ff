package report_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// A pod has 32 hosts, and a leaf for each of its 12 rails.
const podHosts, podRails = 32, 12

func podName(i int) string { return fmt.Sprintf("a%02d-p1-dgx-%02d-c01", 8+i/podHosts, 1+i%podHosts) }

func placeOf(rail int) report.Place {
	return report.Place{Device: fmt.Sprint("mlx5_", rail), Number: 1}
}

func podHost(i int) report.Host {
	h := report.Host{Node: podName(i), Status: problem.LevelOK}
	for rail := range podRails {
		leaf := link.Neighbor{
			Name: fmt.Sprintf("a%02d-p1-ibleaf-%02d", 8+i/podHosts, rail), GUID: link.GUID(1 + i/podHosts*podRails + rail), Port: 1 + i%podHosts,
		}
		h.Ports = append(h.Ports, report.Port{
			Place: placeOf(rail), State: "ACTIVE", Layer: link.InfiniBand, Role: host.RoleCable, Rate: link.NewRate(4, link.NDR),
			Rail: fmt.Sprintf("mlx5_%d/1/InfiniBand", rail), Neighbor: report.Neighbor(leaf), Switch: link.Switch{ID: leaf.ID(), Name: leaf.Name},
			Card: host.Card{Seat: host.Seat{Slot: fmt.Sprint(rail + 1)}},
		})
	}
	return h
}

// load is what a port does in a second.
type load struct{ gbps, waits, errors uint64 }

func (l load) totals(rail int, seconds uint64) report.PortTotals {
	totals := report.PortTotals{Place: placeOf(rail), Seconds: float64(seconds), WaitSeconds: float64(seconds)}
	for name, rate := range map[string]uint64{
		"bytes_sent": l.gbps * 125e6, "bytes_received": l.gbps * 125e6, "wait_ticks": l.waits, "symbol_errors": l.errors, "retries": 0,
	} {
		totals.Counters = append(totals.Counters, report.Counter{Name: name, Value: rate * seconds})
	}
	return totals
}

func samplePods(t *testing.T, hosts int, change func(host, rail int, l *load)) *report.SampledFleet {
	t.Helper()
	addresses := make([]string, hosts)
	for i := range addresses {
		var asked atomic.Uint64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			h, seconds := podHost(i), 20*asked.Add(1)
			h.Totals = &report.Totals{}
			for rail := range podRails {
				l := load{gbps: 300, waits: 2e6}
				change(i, rail, &l)
				h.Totals.Ports = append(h.Totals.Ports, l.totals(rail, seconds))
			}
			_ = json.NewEncoder(w).Encode(h)
		}))
		t.Cleanup(server.Close)
		addresses[i] = server.Listener.Addr().String()
	}
	client := report.Client{HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, Scheme: "http", Timeout: time.Hour, Parallel: 16}
	return client.Sample(t.Context(), addresses, time.Millisecond)
}

// wantItems checks the labels of a report's first section, and some of its words. Words after "!" must be absent.
func wantItems(t *testing.T, r render.Report, labels string, words ...string) {
	t.Helper()
	d := r.Document()
	d.Sections = d.Sections[:1]
	var got []string
	for _, item := range d.Sections[0].Items {
		got = append(got, item.Label)
	}
	var written strings.Builder
	harness.Must(t, render.Write(&written, r, render.Style{}))
	t.Logf("\n%.2500s", written.String())
	if strings.Join(got, ", ") != labels {
		t.Errorf("the items are %q, want %q", got, labels)
	}
	for _, word := range words {
		word, absent := strings.CutPrefix(word, "!")
		if strings.Contains(strings.Join(strings.Fields(written.String()), " "), word) == absent {
			t.Errorf("%q present: %t", word, absent)
		}
	}
}

func TestASampleNamesOneCause(t *testing.T) {
	const blamesSwitch = "look first at the switch"
	for name, c := range map[string]struct {
		change func(host, rail int, l *load)
		labels string
		words  []string
	}{
		"a port at a third": {func(host, rail int, l *load) {
			if host == 3 && rail == 10 {
				l.gbps = 100
			}
		}, "low_traffic on a08-p1-dgx-04-c01 mlx5_10:1", []string{": 1 finding", "33% of the 300 Gb/s", "ibleaf-10 port 4", "the card in slot 11"}},
		"a port with errors, which slow it": {func(host, rail int, l *load) {
			if host == 3 && rail == 10 {
				*l = load{gbps: 100, waits: 1e9, errors: 1000}
			}
		}, "errors on a08-p1-dgx-04-c01 mlx5_10:1", []string{": 1 finding", "low_traffic", "waits"}},
		"all ports of a leaf wait": {func(host, rail int, l *load) {
			if host < podHosts && rail == 3 {
				l.waits = 1e9
			}
		}, "waits on switch a08-p1-ibleaf-03", []string{": 1 finding", "all 32 ports seen: mlx5_3:1 on a08-p1-dgx-[01-32]-c01", blamesSwitch}},
		"all ports of a leaf wait and carry less": {func(host, rail int, l *load) {
			if host < podHosts && rail == 3 {
				*l = load{gbps: 100, waits: 1e9}
			}
		}, "low_traffic on switch a08-p1-ibleaf-03", []string{": 1 finding", "waits", blamesSwitch}},
		"a few ports of a leaf wait": {func(host, rail int, l *load) {
			if host < 3 && rail == 3 {
				l.waits = 1e9
			}
		}, "waits on 3 ports cabled to switch a08-p1-ibleaf-03", []string{"3 of the 32 ports", "!" + blamesSwitch}},
		"a leaf and a host": {func(host, rail int, l *load) {
			if host < podHosts && rail == 3 || host == 5 {
				l.waits = 1e9
			}
		}, "waits on switch a08-p1-ibleaf-03, waits on a08-p1-dgx-06-c01", []string{": 2 findings"}},
		"every port of a job on two rails waits": {func(_, rail int, l *load) {
			*l = load{}
			if rail < 2 {
				*l = load{gbps: 300, waits: 1e10}
			}
		}, "waits on 96 hosts", []string{": 1 finding", "the cause is shared", "!" + blamesSwitch}},
	} {
		t.Run(name, func(t *testing.T) {
			sampled := samplePods(t, 3*podHosts, c.change)
			wantItems(t, sampled, c.labels, c.words...)
			if line := sampled.Line(); !strings.Contains(line, strings.Fields(c.labels)[0]) {
				t.Error(line)
			}
			sampled.Unfolded = true
			if got := len(sampled.Document().Sections[0].Items); got != len(sampled.Between.Findings) {
				t.Errorf("--all lists %d of %d findings", got, len(sampled.Between.Findings))
			}
		})
	}
}

func TestAFindingOnOtherPortsIsNotFoldedAway(t *testing.T) {
	wantItems(t, samplePods(t, 3*podHosts, func(host, rail int, l *load) {
		if host < podHosts && rail == 3 {
			l.waits = 1e9
		}
		if host < 3 && rail == 3 {
			l.errors = 1000
		}
	}), "errors on 3 ports cabled to switch a08-p1-ibleaf-03, waits on switch a08-p1-ibleaf-03", ": 2 findings", "look first at the switch")

	wantItems(t, samplePods(t, podHosts, func(host, rail int, l *load) {
		if host == 3 && rail < 3 {
			l.errors = 1000
		}
		if host == 3 && rail > 8 {
			l.gbps = 0
		}
	}), "errors on a08-p1-dgx-04-c01, unused_rail on a08-p1-dgx-04-c01", "mlx5_11:1", "NCCL_IB_HCA")
}

func TestAFleetsProblemsFoldLikewise(t *testing.T) {
	for name, c := range map[string]struct {
		kind   problem.Kind
		has    func(host, rail int) bool
		labels string
		words  string
	}{
		"a dead leaf": {problem.LinkDown, func(host, rail int) bool { return host < podHosts && rail == 3 },
			"link_down on switch a08-p1-ibleaf-03", "look first at the switch"},
		"a host and a stray cable": {problem.LinkDown, func(host, rail int) bool { return host == 3 || host == 40 && rail == 0 },
			"link_down on a08-p1-dgx-04-c01, link_down on a09-p1-dgx-09-c01 mlx5_0:1", "all of its 12 ports"},
		"three hosts of one pod": {problem.LinkDown, func(host, _ int) bool { return host < 3 },
			"link_down on a08-p1-dgx-01-c01, link_down on a08-p1-dgx-02-c01, link_down on a08-p1-dgx-03-c01", "Most ports of this host"},
		"two cables": {problem.LinkDown, func(host, rail int) bool { return host < 2 && rail == 3 },
			"link_down on a08-p1-dgx-01-c01 mlx5_3:1, link_down on a08-p1-dgx-02-c01 mlx5_3:1", "!ports seen"},
		"no subnet manager anywhere": {problem.NoSubnetManager, func(int, int) bool { return true },
			"no_subnet_manager on 64 hosts", "!look first"},
	} {
		t.Run(name, func(t *testing.T) {
			members := make([]report.Member, 2*podHosts)
			for i := range members {
				members[i].Host = podHost(i)
				for rail := range podRails {
					if c.has(i, rail) {
						members[i].Status = problem.LevelCritical
						members[i].Problems = append(members[i].Problems, report.Problem{
							Kind: c.kind, Severity: problem.Critical, Place: placeOf(rail),
							Message: fmt.Sprintf("mlx5_%d port 1 is down", rail), Advice: "Check the cable.",
						})
					}
				}
			}
			wantItems(t, report.NewFleet(members, time.Time{}), c.labels, c.words, "Check the cable.")
		})
	}
}
