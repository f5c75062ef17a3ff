//go:build bench

package scale

import (
	"cmp"
	"flag"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

var sampleNodes = flag.Int("nodes", 200, "the size of the fleet on which each rule is measured")

// BenchmarkEachRule says where the rules' time goes, in CPU-seconds a minute for each 1,000 nodes. It runs their
// queries one by one, so it leaves out storing the results. Run it with -v to see the whole list.
func BenchmarkEachRule(b *testing.B) {
	now := time.Now().Truncate(time.Second)
	p := synthetic.StartPrometheus(b)
	read := metricsNamedIn(b, harness.Root(b)+"/alerts/*.yml")
	p.Write(only(troubledFleet(b, *sampleNodes, now), func(name string) bool { return read[name] }), now.Add(-history), now)
	p.Replay(now.Add(-cycle), now)

	byFile := map[string]float64{}
	byRule := map[string]float64{}
	var total float64
	for _, group := range rulefile.Shipped(b) {
		for _, rule := range group.Rules {
			cost := queryCost(b, p, rule.Expr, now) / group.Every().Minutes() * 1000 / float64(*sampleNodes)
			byFile[group.File] += cost
			byRule[rule.Name()+" every "+group.Every().String()] += cost
			total += cost
		}
	}
	logCostliest(b, byFile)
	logCostliest(b, byRule)
	b.ReportMetric(total, "query-cpu-s/min")
	b.ReportMetric(0, "ns/op")
}

// queryCost is the least of several runs, since a garbage collection may fall into any one.
func queryCost(b *testing.B, p *synthetic.Prometheus, expression string, at time.Time) float64 {
	var runs []float64
	for range 3 {
		runs = append(runs, cpuOf(b, p, func() {
			_, _, _, err := p.API.Query(b.Context(), "count("+expression+"\n)", at)
			harness.Must(b, err)
		}))
	}
	return slices.Min(runs)
}

func logCostliest(b *testing.B, costs map[string]float64) {
	const negligible = 0.01
	names := slices.SortedFunc(maps.Keys(costs), func(x, y string) int { return cmp.Compare(costs[y], costs[x]) })
	for _, name := range names {
		if costs[name] >= negligible {
			b.Logf("%.3f %s", costs[name], name)
		}
	}
}
