package probe

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestPathsAreJudgedAgainstWhatTheyCanDo(t *testing.T) {
	const gbps, us = link.BytesPerGigabit, time.Microsecond
	ndr := Limits{}.OnPath(RDMA, link.InfiniBand, 400*gbps)
	for _, test := range []struct {
		name      string
		limits    Limits
		figures   Result
		shortfall string
	}{
		{"near the ceiling", ndr, moved(390*gbps, 240*gbps), ""},
		{"half speed one way", ndr, moved(390*gbps, 198*gbps), "read 198 Gb/s where at least 240 Gb/s is expected"},
		{"0.13 GB/s", ndr, moved(0.13e9, 0.1e9), "write 1.04 Gb/s and read 800 Mb/s where at least 240 Gb/s is expected"},
		{"a full 1X SDR link", Limits{}.OnPath(RDMA, link.InfiniBand, 2*gbps), moved(245e6, 0), ""},
		{"a read is a whole round trip", ndr, took(4500, 16*us), ""},
		{"high latency", ndr, took(11*us, 21*us),
			"write latency 11 µs where at most 10 µs is expected, and read latency 21 µs where at most 20 µs is expected"},
		{"Ethernet has no latency limit", Limits{}.OnPath(RDMA, link.Ethernet, 400*gbps), took(time.Second, 0), ""},
		{"an unknown ceiling", Limits{}.OnPath(RDMA, link.InfiniBand, 0), moved(1, 0), ""},
		{"the config wins", Limits{MinBandwidth: 360.5 * gbps}.OnPath(RDMA, link.InfiniBand, 400*gbps), moved(350*gbps, 0),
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

func moved(write, read float64) Result {
	return Result{Write: Sample{BytesPerSecond: write}, Read: Sample{BytesPerSecond: read}}
}

func took(write, read time.Duration) Result {
	return Result{Write: Sample{Median: write}, Read: Sample{Median: read}}
}

func TestTheVerdictOnOnePeer(t *testing.T) {
	limits := Limits{}.OnPath(RDMA, link.InfiniBand, 50e9)
	good, slow := PathCheck{Limits: limits, Result: moved(48e9, 48e9)}, PathCheck{Limits: limits, Result: moved(0.13e9, 0.13e9)}
	for name, c := range map[string]struct {
		paths []PathCheck
		want  problem.Level
	}{
		"a rail that the peer lacks": {[]PathCheck{good, {Reason: NoRail}}, problem.LevelOK},
		"no rail in common":          {[]PathCheck{{Reason: NoRail}}, problem.LevelUnknown},
		"a slow path":                {[]PathCheck{good, slow}, problem.LevelWarning},
		"a busy peer":                {[]PathCheck{good, {Reason: Busy}}, problem.LevelUnknown},
		"a dead path":                {[]PathCheck{{Reason: Busy}, {Reason: Unreachable}}, problem.LevelCritical},
	} {
		if got := (&PeerCheck{Paths: c.paths}).Level(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestProbesWork(t *testing.T) {
	withPartners := []Port{{Partners: 2}}
	for name, test := range map[string]struct {
		probes Evidence
		want   bool
	}{
		"a dead path is a result":      {Evidence{Ports: withPartners, Paths: []Path{{Latency: PathResult{Reason: Unreachable}}}}, true},
		"others stand in for a peer":   {Evidence{Ports: withPartners, Unreached: UnreachedPeers{Down: 1}}, true},
		"a device that none can probe": {Evidence{Ports: []Port{{Unusable: Unsupported}}}, true},
		"every peer is down":           {Evidence{Ports: []Port{{}}, Unreached: UnreachedPeers{Down: 1}}, false},
		"a refused token":              {Evidence{Ports: withPartners, Unreached: UnreachedPeers{Refusing: 1}}, false},
		"no verbs":                     {Evidence{Ports: []Port{{Unusable: NoVerbs}}}, false},
		"too little locked memory":     {Evidence{Ports: withPartners, Paths: []Path{{Bandwidth: PathResult{Reason: Memlock}}}}, false},
		"a stale peer list":            {Evidence{Ports: withPartners, PeerSources: []PeerSource{{Failing: true}}}, false},
	} {
		if got := test.probes.Working(); got != test.want {
			t.Errorf("%s: working is %t", name, got)
		}
	}
}
