package sample

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// job is hosts with three NDR rails that were sampled for ten seconds.
type job []Host

const countedBefore = 1000

// newJob has every port carry 160 Gb/s.
func newJob(hosts int) job { return newJobOf(hosts, 3) }

func newJobOf(hosts, rails int) job {
	j := make(job, hosts)
	totals := func(at time.Time) *Totals {
		t := &Totals{At: at, WaitAt: at, Functions: 1}
		for _, name := range strings.Fields("bytes_sent bytes_received packets_sent packets_received probe_packets retries symbol_errors " +
			"receive_errors retrains link_losses discards wait_ticks congestion_notifications") {
			t.add(name, host.Total{Value: countedBefore, OK: true})
		}
		return t
	}
	for h := range j {
		j[h].Seconds = 10
		for rail := range rails {
			j[h].Ports = append(j[h].Ports, Port{
				ID: host.PortID{Device: fmt.Sprint("r", rail), Number: 1}, Rail: fmt.Sprint("r", rail), Layer: link.InfiniBand,
				Rate: link.NewRate(4, link.NDR), Active: true, Before: totals(time.Unix(100, 0)), After: totals(time.Unix(110, 0)),
			})
			j.carry(h, rail, 160)
		}
	}
	return j
}

func (j job) port(h, rail int) *Port { return &j[h].Ports[rail] }

func (j job) rise(h, rail int, name string, by float64) {
	port := j.port(h, rail)
	if port.Before.find(name) == nil {
		port.Before.add(name, host.Total{Value: countedBefore, OK: true})
		port.After.add(name, host.Total{OK: true})
	}
	port.After.find(name).Value = uint64(countedBefore + by)
}

func (j job) carry(h, rail int, gbps float64) {
	for name, size := range map[string]float64{bytesSent: 1, bytesReceived: 1, packetsSent: 4000, packetsReceived: 4000} {
		j.rise(h, rail, name, gbps*link.BytesPerGigabit*10/size)
	}
}

func (j job) each(change func(h, rail int)) {
	for h := range j {
		for rail := range j[h].Ports {
			change(h, rail)
		}
	}
}

func (j job) probe(h, rail int) {
	j.carry(h, rail, 10)
	j.rise(h, rail, probePackets, 2*10*link.BytesPerGigabit*10/4000)
}

func (j job) findings() (verdict Verdict, found string) {
	verdict = Judge(j)
	var all []string
	for _, f := range verdict.Findings {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s %d %s", f.Kind, f.Host, f.Port.Device)))
	}
	return verdict, strings.Join(all, ", ")
}

func TestWhatStandsOutInASample(t *testing.T) {
	for name, c := range map[string]struct {
		hosts                   int
		change                  func(job)
		want, words, doubt, gap string
	}{
		"causes come first, and the worst of each": {hosts: 4, want: "errors 3 r0, retries 2 r0, retries 1 r0, unused_rail 1 r2, waits 0 r0", change: func(j job) {
			j.rise(0, 0, waitTicks, 1e9)
			j.carry(1, 2, 0)
			j.rise(1, 0, retriesMade, 1e4)
			j.rise(2, 0, retriesMade, 1e5)
			j.rise(3, 0, symbolErrors, 3)
		}},
		"stray errors and retries": {hosts: 4, change: func(j job) { j.rise(0, 0, symbolErrors, 2); j.rise(0, 1, retriesMade, 4000) }},
		"one loss of the link":     {hosts: 1, gap: "beside other hosts", want: "errors 0 r0", words: "1 link loss in 10 s", change: func(j job) { j.rise(0, 0, linkLosses, 1) }},
		"errors on a twin-port module": {hosts: 2, want: "errors 0 r0", words: "cage 9", change: func(j job) {
			j.rise(0, 0, symbolErrors, 50)
			j.port(0, 0).Neighbor = link.Neighbor{Name: "a08-p1-ibleaf-03", Port: 17, Faceplate: link.Faceplate{Cage: 9}}
		}},
		"discards":          {hosts: 2, want: "errors 0 r0", words: "lossless", change: func(j job) { j.rise(0, 0, discardsMade, 50) }},
		"all wait a little": {hosts: 4, change: func(j job) { j.each(func(h, r int) { j.rise(h, r, waitTicks, float64(h+2)*2e8) }) }},
		"only the rail that carries the job waits": {hosts: 4, change: func(j job) {
			for h := range j {
				j.rise(h, 0, waitTicks, 4e8)
				j.carry(h, 1, 2)
				j.carry(h, 2, 40)
			}
		}},
		"one of three equal rails waits": {hosts: 2, want: "waits 0 r0, waits 1 r0", change: func(j job) { j.rise(0, 0, waitTicks, 4e8); j.rise(1, 0, waitTicks, 4e8) }},
		"all wait a lot": {hosts: 2, want: "waits 0 r0, waits 0 r1, waits 0 r2, waits 1 r0, waits 1 r1, waits 1 r2", words: "cause is shared",
			change: func(j job) { j.each(func(h, r int) { j.rise(h, r, waitTicks, 1e10) }) }},
		"waits are counted at their own times": {hosts: 4, change: func(j job) {
			j.rise(0, 0, waitTicks, 1.5e8)
			j.port(0, 0).After.WaitAt = time.Unix(120, 0)
		}},
		"waits were not counted again": {hosts: 2, gap: "too short", change: func(j job) { j.port(0, 0).After.WaitAt = time.Unix(100, 0) }},
		"paused":                       {hosts: 4, want: "paused 1 r1", words: "by its switch for 10% of", change: func(j job) { j.rise(1, 1, timePaused, 1e6); j.rise(0, 1, timePaused, 1e4) }},
		"pausing":                      {hosts: 4, want: "paused 1 r1", words: "PCIe link", change: func(j job) { j.rise(1, 1, timePausing, 4e6) }},
		"all are paused a little":      {hosts: 4, change: func(j job) { j.each(func(h, r int) { j.rise(h, r, timePaused, 1e6) }) }},
		"pause frames alone":           {hosts: 4, want: "paused 1 r1", change: func(j job) { j.rise(1, 1, pauseFrames, 1e5); j.rise(0, 1, pauseFrames, 10) }},
		"told to slow down":            {hosts: 4, want: "waits 1 r1", change: func(j job) { j.rise(1, 1, slowDowns, 5e6) }},

		"half of the hosts leave a rail out": {hosts: 4, want: "unused_rail 0 r1, unused_rail 1 r1", change: func(j job) { j.carry(0, 1, 0); j.carry(1, 1, 0) }},
		"a third of its twins":               {hosts: 4, want: "low_traffic 0 r1", words: "33% of the 160 Gb/s that the same rail carried on 3 other hosts", change: func(j job) { j.carry(0, 1, 53) }},
		"half of two twins":                  {hosts: 3, want: "low_traffic 0 r1", words: "its link runs at only 100 Gb/s", change: func(j job) { j.carry(0, 1, 80); j.port(0, 1).Rate = link.NewRate(4, link.EDR) }},
		"a little less than its twins":       {hosts: 4, change: func(j job) { j.carry(0, 1, 110) }},
		"one twin proves nothing":            {hosts: 2, change: func(j job) { j.carry(0, 1, 53) }},
		"twins that disagree":                {hosts: 6, change: func(j job) { j.each(func(h, r int) { j.carry(h, r, float64(40+(h+r)%6*50)) }) }},
		"the chatter of idle hosts": {hosts: 3, change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, []float64{1, 0, 0}[r]*[]float64{1, 0.9, 0.45}[h]) })
		}},
		"the only rail of a job": {hosts: 4, want: "low_traffic 0 r0", change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, []float64{160, 0, 0}[r]) })
			j.carry(0, 0, 53)
		}},
		"one light host": {hosts: 4, want: "low_traffic 2 r0, low_traffic 2 r1, low_traffic 2 r2", words: "No other host", change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, []float64{160, 160, 53, 160}[h]) })
		}},
		"the ends of a pipeline": {hosts: 8, gap: "pipeline", change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, []float64{80, 160, 160, 160, 160, 160, 160, 80}[h]) })
		}},
		"a slow port at the end of a pipeline": {hosts: 8, want: "low_traffic 0 r1", gap: "pipeline", change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, []float64{80, 160, 160, 160, 160, 160, 160, 80}[h]) })
			j.carry(0, 1, 27)
		}},
		"heavy reads from storage, which two hosts have cached": {hosts: 8, change: func(j job) {
			for h := range j {
				j.carry(h, 2, []float64{0, 50, 160, 160, 160, 160, 160, 160}[h])
				j.rise(h, 2, bytesSent, 1e6)
			}
		}},
		"a light side port":                 {hosts: 4, change: func(j job) { j.port(0, 2).After.Side = true; j.carry(0, 2, 53) }},
		"light storage on most hosts":       {hosts: 4, change: func(j job) { j.carry(0, 2, 0); j.carry(1, 2, 5); j.carry(2, 2, 5); j.carry(3, 2, 5) }},
		"one of two hosts writes to a disk": {hosts: 2, change: func(j job) { j.carry(1, 2, 0) }},
		"one of two hosts lacks a rail":     {hosts: 2, want: "unused_rail 1 r2", change: func(j job) { j.carry(1, 2, 0); j.carry(1, 1, 320) }},
		"one host leaves its side port unused": {hosts: 4, change: func(j job) {
			j.each(func(h, r int) { j.port(h, r).After.Side = r == 2 })
			j.carry(0, 2, 0)
		}},
		"every port is a side port": {hosts: 4, want: "unused_rail 0 r2", change: func(j job) {
			j.each(func(h, r int) { j.port(h, r).After.Side = true })
			j.carry(0, 2, 0)
		}},
		"a probe was under way at the first reading": {hosts: 4, gap: "under way", change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, 5) })
			j.rise(0, 0, probePackets, 1e7)
			j.port(0, 0).Before.Probing = true
		}},
		"a silent host": {hosts: 4, want: "unused_host 2", change: func(j job) { j.carry(2, 0, 0); j.carry(2, 1, 0); j.carry(2, 2, 0) }},
		"a spare port":  {hosts: 4, want: "unused_rail 0 r0", words: "not active", change: func(j job) { j.carry(0, 0, 0); j.port(0, 0).Active = false }},
		"a port that is known to be down": {hosts: 4, change: func(j job) {
			j.carry(0, 0, 0)
			j.port(0, 0).Active, j.port(0, 0).Troubled = false, true
		}},
		"probes on idle hosts": {hosts: 3, change: func(j job) {
			j.each(func(h, r int) { j.carry(h, r, 0) })
			j.probe(0, 0)
			j.probe(1, 0)
			j.rise(0, 0, waitTicks, 1e9)
		}},
		"a probe on the unused rail": {hosts: 4, want: "unused_rail 0 r0", change: func(j job) { j.probe(0, 0) }},
		"a probe under way":          {hosts: 4, gap: "under way", change: func(j job) { j.carry(0, 0, 1); j.port(0, 0).After.Probing = true }},

		"a reset":                 {hosts: 4, doubt: "were reset", change: func(j job) { j.carry(0, 0, 0); j.rise(0, 0, symbolErrors, -countedBefore) }},
		"a reset by a loss":       {hosts: 4, want: "errors 0 r0", doubt: "were reset", change: func(j job) { j.rise(0, 0, retriesMade, -1); j.rise(0, 0, linkLosses, 1) }},
		"a function appears":      {hosts: 4, doubt: "came or went", change: func(j job) { j.rise(0, 0, retriesMade, 1e6); j.port(0, 0).After.Functions++ }},
		"a port is not read":      {hosts: 4, doubt: "both times", change: func(j job) { j.port(0, 0).Before = nil }},
		"errors were stuck":       {hosts: 4, doubt: "symbol errors is stuck", change: func(j job) { j.port(0, 0).After.find(symbolErrors).Saturated = true }},
		"errors rise until stuck": {hosts: 4, want: "errors 0 r0", change: func(j job) { j.rise(0, 0, symbolErrors, 9); j.port(0, 0).After.find(symbolErrors).Saturated = true }},
		"waits were stuck":        {hosts: 4, gap: "waits is stuck", change: func(j job) { j.port(0, 0).After.find(waitTicks).Saturated = true }},
		"bytes were stuck":        {hosts: 4, doubt: "bytes is stuck", change: func(j job) { j.carry(0, 0, 0); j.port(0, 0).After.find(bytesSent).Saturated = true }},
		"no counters":             {hosts: 4, doubt: "no count of bytes", change: func(j job) { j.port(0, 0).After.Counters = nil }},
		"a restart": {hosts: 4, want: "retries 0 r1", words: "in 10 s", gap: "restarted", change: func(j job) {
			j[0].Restarted, j.port(0, 1).After.At = true, time.Unix(5000, 0)
			j.rise(0, 0, waitTicks, 1e12)
			j.rise(0, 0, probePackets, -countedBefore)
			j.rise(0, 1, retriesMade, 1e5)
		}},
	} {
		j := newJob(c.hosts)
		c.change(j)
		verdict, got := j.findings()
		if got != c.want || !strings.Contains(fmt.Sprint(verdict.Findings), c.words) {
			t.Errorf("%s: %q, want %q with %q: %v", name, got, c.want, c.words, verdict.Findings)
		}
		for want, remarks := range map[*string][]Remark{&c.doubt: verdict.Doubts, &c.gap: verdict.Gaps} {
			if (*want == "") != (len(remarks) == 0) || !strings.Contains(fmt.Sprint(remarks), *want) {
				t.Errorf("%s: it remarks %v, want %q", name, remarks, *want)
			}
		}
		if (verdict.Level == problem.LevelOK) != (c.want+c.doubt == "") || (verdict.Level == problem.LevelUnknown) != (c.doubt != "") {
			t.Errorf("%s: the level is %s", name, verdict.Level)
		}
	}
}

// The ports of a healthy job differ by half in traffic and by a factor of three in waits, and probes cross the rails that it leaves out.
func TestAHealthyJobOfAnyShapeHasNoFindingUntilOnePortStops(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		j := newJob(rapid.IntRange(3, 12).Draw(t, "hosts"))
		used, gbps := rapid.IntRange(1, 3).Draw(t, "rails"), rapid.Float64Range(1, 130).Draw(t, "gbps")
		j.each(func(h, rail int) {
			switch factor := rapid.Float64Range(1, 3).Draw(t, "factor"); {
			case rail < used:
				j.carry(h, rail, gbps*(0.75+factor/4))
				j.rise(h, rail, waitTicks, gbps*1e7*rapid.Float64Range(1, 3).Draw(t, "waits"))
			case factor > 2:
				j.probe(h, rail)
			default:
				j.carry(h, rail, 0)
			}
		})
		if verdict, got := j.findings(); verdict.Level != problem.LevelOK || verdict.Quiet {
			t.Fatalf("a healthy job is %s: %s", verdict.Level, got)
		}
		j.carry(1, 0, 0)
		j.rise(1, 0, waitTicks, 0)
		if _, got := j.findings(); !slices.Contains([]string{"unused_rail 1 r0", "unused_host 1"}, got) {
			t.Fatalf("with one port stopped: %q", got)
		}
	})
}

func TestACablesTotalsHoldItsVirtualFunctionsAndItsWideWaits(t *testing.T) {
	ndrDevice := func(name, address string) host.Device {
		port := host.Port{ID: host.PortID{Device: name, Number: 1}, Layer: link.InfiniBand, Rate: link.NewRate(4, link.NDR), State: host.Read(link.Active)}
		return host.Device{Name: name, Responsive: true, Identity: host.Identity{PCIAddress: address}, Ports: []host.Port{port}}
	}
	parent, child := ndrDevice("mlx5_0", "0000:00:00.0"), ndrDevice("mlx5_1", "0000:01:00.0")
	child.VirtualFunction, child.Parent = true, parent.PCIAddress
	for _, device := range []*host.Device{&parent, &child} {
		device.Ports[0].Counters = []host.Counter{{Name: "port_xmit_data", Value: 10}, {Name: "symbol_error", Value: 7}, {Name: "port_xmit_wait", Value: 1}}
	}
	verdict, _ := new(node.History).Assess(&node.Evidence{
		Node: "gpu017", Host: &host.Host{Devices: []host.Device{parent, child}}, Allows: func(string) bool { return true },
	})
	read, id := time.Unix(5, 0), parent.Ports[0].ID
	gathered := &node.Gathered{TransmitWait: []node.WideCount{{Port: id, Value: 1 << 40, Current: true, ReadAt: read}}, Probes: &probe.Evidence{Ports: []probe.Port{{ID: id, Packets: 3}}}}
	totals := TotalsOf(&verdict, &verdict.Ports[0], gathered)
	want := []host.Counter{{Name: bytesSent, Value: 80}, {Name: probePackets, Value: 3}, {Name: symbolErrors, Value: 7}, {Name: waitTicks, Value: 1 << 40}}
	if !slices.Equal(totals.Counters, want) || totals.Functions != 2 || !totals.WaitAt.Equal(read) || TotalsOf(&verdict, &verdict.Ports[1], gathered) != nil {
		t.Errorf("the totals are %+v", totals)
	}
}

// A job of 3 to 64 hosts uses some of 10 to 16 rails, each by its own amount, beside a rail to storage that each host
// uses as it likes.
func TestThePortAtAThirdIsTheOnlyFindingOfAJobOfAnyShape(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rails := rapid.IntRange(10, 16).Draw(t, "rails")
		j := newJobOf(rapid.IntRange(3, 64).Draw(t, "hosts"), rails)
		used, gbps := rapid.IntRange(1, rails-1).Draw(t, "used"), rapid.Float64Range(7, 300).Draw(t, "gbps")
		weights := rapid.SliceOfN(rapid.Float64Range(0.7, 1), rails, rails).Draw(t, "weights")
		j.each(func(h, rail int) {
			switch {
			case rail < used:
				j.carry(h, rail, gbps*weights[rail]*rapid.Float64Range(0.9, 1.1).Draw(t, "noise"))
			case rail == rails-1:
				j.carry(h, rail, rapid.Float64Range(0, 400).Draw(t, "storage"))
				j.rise(h, rail, bytesSent, 0)
			default:
				j.carry(h, rail, 0)
			}
		})
		if _, got := j.findings(); got != "" {
			t.Fatalf("a healthy job has %s", got)
		}
		rail := rapid.IntRange(0, used-1).Draw(t, "slow rail")
		j.carry(1, rail, gbps*weights[rail]/3)
		if _, got := j.findings(); got != fmt.Sprint("low_traffic 1 r", rail) {
			t.Fatalf("with one port at a third: %q", got)
		}
	})
}
