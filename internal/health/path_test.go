package health

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

func TestPathsAreJudgedAgainstWhatTheyCanDo(t *testing.T) {
	const gbps, us = link.BytesPerGigabit, time.Microsecond
	ndr := Limits{}.OnPath(measure.RDMA, link.InfiniBand, 400*gbps)
	for _, test := range []struct {
		name      string
		limits    Limits
		figures   measure.Result
		shortfall string
	}{
		{"near the ceiling", ndr, moved(390*gbps, 240*gbps), ""},
		{"half speed one way", ndr, moved(390*gbps, 198*gbps), "read 198 Gb/s where at least 240 Gb/s is expected"},
		{"0.13 GB/s", ndr, moved(0.13e9, 0.1e9), "write 1.04 Gb/s and read 800 Mb/s where at least 240 Gb/s is expected"},
		{"a full 1X SDR link", Limits{}.OnPath(measure.RDMA, link.InfiniBand, 2*gbps), moved(245e6, 0), ""},
		{"a read is a whole round trip", ndr, took(4500, 16*us), ""},
		{"high latency", ndr, took(11*us, 21*us),
			"write latency 11 µs where at most 10 µs is expected, and read latency 21 µs where at most 20 µs is expected"},
		{"Ethernet has no latency limit", Limits{}.OnPath(measure.RDMA, link.Ethernet, 400*gbps), took(time.Second, 0), ""},
		{"an unknown ceiling", Limits{}.OnPath(measure.RDMA, link.InfiniBand, 0), moved(1, 0), ""},
		{"the config wins", Limits{MinBandwidth: 360.5 * gbps}.OnPath(measure.RDMA, link.InfiniBand, 400*gbps), moved(350*gbps, 0),
			"write 350 Gb/s where at least 360 Gb/s is expected"},
	} {
		idle, loaded := GradeGood, GradeGood
		if test.shortfall != "" {
			idle, loaded = GradeSlow, GradeUnknown
		}
		if got := test.limits.Shortfall(test.figures); got != test.shortfall {
			t.Errorf("%s: got %q, want %q", test.name, got, test.shortfall)
		}
		if gotIdle, gotLoaded := test.limits.Grade(test.figures, "", false), test.limits.Grade(test.figures, "", true); gotIdle != idle || gotLoaded != loaded {
			t.Errorf("%s: %s when idle and %s under load, want %s and %s", test.name, gotIdle, gotLoaded, idle, loaded)
		}
	}
}

func TestAPathIsBadTwiceRunning(t *testing.T) {
	var streak Streak
	for i, step := range []struct {
		grade Grade
		bad   bool
	}{{GradeSlow, false}, {GradeGood, false}, {GradeSlow, false}, {GradeUnknown, false}, {GradeUnreachable, true}, {GradeUnknown, true}, {GradeGood, false}} {
		if streak = streak.After(step.grade); streak.Bad() != step.bad {
			t.Errorf("step %d, %s: bad is %t", i, step.grade, streak.Bad())
		}
	}
}

func TestPathCeilingIsTheLeastThatIsKnown(t *testing.T) {
	for _, test := range [][3]float64{{4, 2, 2}, {0, 2, 2}, {4, -1, 4}, {0, 0, 0}} {
		if got := PathCeiling(test[0], test[1]); got != test[2] {
			t.Errorf("%v: got %g", test, got)
		}
	}
}

func moved(write, read float64) measure.Result {
	return measure.Result{Write: measure.Sample{BytesPerSecond: write}, Read: measure.Sample{BytesPerSecond: read}}
}

func took(write, read time.Duration) measure.Result {
	return measure.Result{Write: measure.Sample{Median: write}, Read: measure.Sample{Median: read}}
}

func TestTheVerdictOnOnePeer(t *testing.T) {
	limits := Limits{}.OnPath(measure.RDMA, link.InfiniBand, 50e9)
	good, slow := PathCheck{Limits: limits, Result: moved(48e9, 48e9)}, PathCheck{Limits: limits, Result: moved(0.13e9, 0.13e9)}
	for name, c := range map[string]struct {
		paths []PathCheck
		want  Level
	}{
		"a rail that the peer lacks": {[]PathCheck{good, {Reason: measure.NoRail}}, LevelOK},
		"no rail in common":          {[]PathCheck{{Reason: measure.NoRail}}, LevelUnknown},
		"a slow path":                {[]PathCheck{good, slow}, LevelWarning},
		"a busy peer":                {[]PathCheck{good, {Reason: measure.Busy}}, LevelUnknown},
		"a dead path":                {[]PathCheck{{Reason: measure.Busy}, {Reason: measure.Unreachable}}, LevelCritical},
	} {
		if got := (&PeerCheck{Paths: c.paths}).Level(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestResultsOfALinkThatHasChangedAreWithdrawnAtOnce(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	s.probing(Blame{Kind: ProbeSlow, Port: s.port(0).ID})
	s.Probes.Paths = []Path{{Port: s.port(0).ID, Link: s.Probes.Ports[0].Link, Bad: true, Bandwidth: PathResult{Result: moved(1e9, 1e9)}}}
	s.want("probe_slow mlx5_0")
	s.train(0, link.HDR)
	s.want("link_degraded mlx5_0")
	if path := s.verdict.Probes.Paths[0]; path.Bad || path.Bandwidth.Result != (measure.Result{}) {
		t.Errorf("the path is %+v", path)
	}
	s.unplug(0)
	if s.want("link_down mlx5_0"); len(s.verdict.Probes.Paths)+len(s.verdict.Probes.Ports) > 0 {
		t.Errorf("a dead port has %+v", s.verdict.Probes)
	}
}

func TestProbesWork(t *testing.T) {
	withPartners := []ProbedPort{{Partners: 2}}
	for name, test := range map[string]struct {
		probes Probes
		want   bool
	}{
		"a dead path is a result":      {Probes{Ports: withPartners, Paths: []Path{{Latency: PathResult{Reason: measure.Unreachable}}}}, true},
		"others stand in for a peer":   {Probes{Ports: withPartners, Unreached: UnreachedPeers{Down: 1}}, true},
		"a device that none can probe": {Probes{Ports: []ProbedPort{{Unusable: measure.Unsupported}}}, true},
		"every peer is down":           {Probes{Ports: []ProbedPort{{}}, Unreached: UnreachedPeers{Down: 1}}, false},
		"a refused token":              {Probes{Ports: withPartners, Unreached: UnreachedPeers{Refusing: 1}}, false},
		"no verbs":                     {Probes{Ports: []ProbedPort{{Unusable: measure.NoVerbs}}}, false},
		"too little locked memory":     {Probes{Ports: withPartners, Paths: []Path{{Bandwidth: PathResult{Reason: measure.Memlock}}}}, false},
		"a stale peer list":            {Probes{Ports: withPartners, PeerSources: []PeerSource{{Failing: true}}}, false},
	} {
		if got := test.probes.Working(); got != test.want {
			t.Errorf("%s: working is %t", name, got)
		}
	}
}
