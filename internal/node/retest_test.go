package node

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestARetestTakesTimeAndEvidence(t *testing.T) {
	at := host.PortID{Device: "mlx5_0", Number: 1}
	const probes, flaps, errors = problem.ProbeUnreachable, problem.LinkFlapping, problem.LinkErrors
	unchanged := func(*Verdict) {}
	noBandwidth := func(v *Verdict) { v.Probes.Ports[0].Bandwidth = probe.Activity{} }
	for name, c := range map[string]struct {
		kind    problem.Kind
		minutes int
		change  func(*Verdict)
		want    string
	}{
		"steady":              {flaps, 60, unchanged, ""},
		"steady so far":       {flaps, 59, unchanged, "must be watched"},
		"lost twice":          {flaps, 90, func(v *Verdict) { v.Ports[0].nearlyFlaps = true }, "cannot be ruled out"},
		"on hold":             {flaps, 90, func(v *Verdict) { v.Ports[0].OnHold = true }, "a hold"},
		"now a side port":     {flaps, 0, func(v *Verdict) { v.Side = []host.PortID{at} }, ""},
		"clean":               {errors, 60, unchanged, ""},
		"clean so far":        {errors, 59, unchanged, "must be watched"},
		"a full counter":      {errors, 90, func(v *Verdict) { v.Ports[0].CountsErrors = false }, "cannot be ruled out"},
		"passes":              {probes, 40, unchanged, ""},
		"passes so far":       {probes, 39, unchanged, "must be watched"},
		"only latency passes": {probes, 900, noBandwidth, "yet to pass"},
		"only latency is due": {probes, 40, func(v *Verdict) { noBandwidth(v); v.Ports[0].Probes = probe.ModeLatency }, ""},
		"no mesh":             {probes, 900, func(v *Verdict) { v.Probes = nil }, "yet to pass"},
		"probes declared off": {probes, 0, func(v *Verdict) { v.Ports[0].Probes = probe.ModeOff }, ""},
		"back as a warning": {probes, 900, func(v *Verdict) {
			v.Problems = []problem.Problem{{Kind: probes, Port: at, Severity: problem.Warning}}
		}, "seen again"},
	} {
		passed := probe.Activity{Measured: time.Unix(1, 0)}
		verdict := &Verdict{
			Ports:  []PortVerdict{{ID: at, rule: &config.Rule{}, CountsErrors: true, errorsMeasured: true}},
			Probes: &probe.Evidence{Interval: 10 * time.Minute, Ports: []probe.Port{{ID: at, Bandwidth: passed, Latency: passed}}},
		}
		c.change(verdict)
		got := verdict.Retest(Check{c.kind, at}, time.Duration(c.minutes)*time.Minute)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
