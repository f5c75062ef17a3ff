package collector

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// Each scrape reuses the memory of the last, and checks only what has changed.
func TestASeriesThatComesTwiceCostsOnlyItself(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		var samples Samples
		for _, names := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "\xff", "\xfe"}), 0, 5), 1, 6).Draw(r, "scrapes") {
			samples.Scrape(&monitor.Status{Host: &host.Host{}}, []Collector{{Name: "test", collect: func(_ *monitor.Status, out *Samples) {
				for i, name := range names {
					out.add(deviceUp, float64(i), name)
				}
			}}})
			want, got := map[string]float64{}, map[string]float64{}
			for i, name := range slices.Backward(names) {
				want[strings.ToValidUTF8(name, "\ufffd")] = float64(i)
			}
			served, dropped := 0, samples.families[duplicateSeries.Name].Metric[0].GetGauge().GetValue()
			for _, series := range samples.family(deviceUp).Metric {
				got[series.Label[0].GetValue()] = series.GetGauge().GetValue()
				served++
			}
			if !maps.Equal(got, want) || served != len(want) || int(dropped) != len(names)-len(want) {
				r.Fatalf("%q gives %d series %v, and %g dropped", names, served, got, dropped)
			}
		}
	})
}

func TestTheSuccessOfASourceIsTrue(t *testing.T) {
	subnet := func(complete bool) []*graph.Subnet { return []*graph.Subnet{{Complete: complete}} }
	for name, test := range map[string]struct {
		status monitor.Status
		want   []float64
	}{
		"no source":       {monitor.Status{}, nil},
		"no sweep yet":    {monitor.Status{Gathered: monitor.Gathered{Evidence: fabric.Evidence{Sweep: &graph.Sweep{}}}}, []float64{0}},
		"a whole sweep":   {monitor.Status{Gathered: monitor.Gathered{Evidence: fabric.Evidence{Sweep: &graph.Sweep{Subnets: subnet(true)}}}}, []float64{1}},
		"a partial one":   {monitor.Status{Gathered: monitor.Gathered{Evidence: fabric.Evidence{Sweep: &graph.Sweep{Subnets: subnet(false)}}}}, []float64{0}},
		"a failed one":    {monitor.Status{Gathered: monitor.Gathered{Evidence: fabric.Evidence{Sweep: &graph.Sweep{Subnets: subnet(true), Superseded: true}}}}, []float64{0}},
		"working probes":  {monitor.Status{Verdict: node.Verdict{Probes: &probe.Evidence{}}}, []float64{1}},
		"a refused token": {monitor.Status{Verdict: node.Verdict{Probes: &probe.Evidence{Unreached: probe.UnreachedPeers{Refusing: 1}}}}, []float64{0}},
	} {
		var samples Samples
		var got []float64
		test.status.Host = &host.Host{}
		samples.Scrape(&test.status, Sources())
		for _, series := range samples.families[collectorSuccess.Name].Metric[1:] { // The first is sysfs's.
			got = append(got, series.GetGauge().GetValue())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
