//go:build bench

// Package scale measures what the rules and the dashboards cost a real Prometheus.
package scale

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

var tree = flag.String("tree", "", "measure the alerts/ and dashboards/ of this checkout, such as that of a release")

const (
	// history fills the rules' windows. Samples are also written ahead of time, so
	// that Prometheus spends nothing on scrapes while it is measured.
	history, future = 15 * time.Minute, 12 * time.Minute
	// cycle is a multiple of the groups' intervals. A group with a longer one is measured by its queries alone.
	cycle = 3 * time.Minute
	// hurry is how many times as often as shipped the rules are evaluated. An evaluation costs the same.
	hurry = 2
)

// BenchmarkFleet takes about five minutes for each size.
func BenchmarkFleet(b *testing.B) {
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) { measure(b, nodes) })
	}
}

func measure(b *testing.B, nodes int) {
	root := cmp.Or(*tree, harness.Root(b))
	start := time.Now()
	fleet := troubledFleet(b, nodes, start)
	p := synthetic.StartPrometheus(b)
	const rate = "ib_rate_bytes_per_second"
	read := metricsNamedIn(b, root+"/alerts/*.yml", root+"/dashboards/[fp]*.json")
	series := p.Write(only(fleet, func(name string) bool { return !read[name] }), start, start)
	series += p.Write(only(fleet, func(name string) bool { return read[name] && name != rate }),
		start.Add(-history), start.Add(future))

	// After one cycle to settle and one to measure, a fifth of all links turn out slow.
	slowFrom := time.Now().Add(2*cycle/hurry + 10*time.Second)
	for i := 4; i < nodes; i += 5 {
		for device := range 9 {
			slow := synthetic.SlowUnnoticed(synthetic.NodeName(i), fmt.Sprint("mlx5_", device), slowFrom)
			fleet.Faults = append(fleet.Faults, slow)
		}
	}
	series += p.Write(only(fleet, func(name string) bool { return name == rate }), start.Add(-history), start.Add(future))
	b.ReportMetric(float64(series), "series")
	b.ReportMetric(p.ResidentMiB(b), "MiB-before-rules")

	groups := rulefile.Read(b, root+"/alerts/*.yml")
	isRare := func(group rulefile.Group) bool { return group.Every() > cycle }
	p.LoadRules(hurried(b, slices.DeleteFunc(slices.Clone(groups), isRare)))
	time.Sleep(cycle / hurry)
	var inRules float64
	b.ReportMetric(cpuOf(b, p, func() { inRules = profileRules(b, p) })/cycle.Minutes(), "process-cpu-s/min")
	b.ReportMetric(p.ResidentMiB(b), "MiB")
	end := time.Now()
	if end.After(start.Add(future)) {
		b.Fatal("the samples ran out before the rules were measured: this machine is too busy")
	}
	requireNoMissedEvaluation(b, p)
	perMinute := inRules / cycle.Minutes()
	b.Logf("the profile shows %.1f CPU-seconds a minute, and Prometheus holds %.0f MiB", perMinute, p.ResidentMiB(b))
	for _, group := range groups {
		for _, rule := range group.Rules {
			if isRare(group) {
				perMinute += queryCost(b, p, rule.Expr, end) / group.Every().Minutes()
			}
		}
	}
	b.ReportMetric(perMinute, "rules-cpu-s/min")

	alerts, seconds := twinsCost(b, p, nodes/5*8)
	b.ReportMetric(float64(alerts), "slow-links")
	b.ReportMetric(seconds, "twins-s")

	// Without its rules, Prometheus works only for the dashboard.
	p.LoadRules()
	for _, name := range []string{"fleet", "probes"} {
		// Otherwise a collection that the rules have made due would be counted.
		_, err := harness.Get(p.URL("/debug/pprof/heap?gc=1"))
		harness.Must(b, err)
		b.ReportMetric(cpuOf(b, p, func() { load(b, p, root+"/dashboards/"+name+".json", end) }), name+"-cpu-s")
	}
	b.ReportMetric(0, "ns/op")
}

// troubledFleet gives each of three faults to one node in a hundred.
func troubledFleet(b *testing.B, nodes int, now time.Time) *synthetic.Fleet {
	fleet := synthetic.NewFleet(b, nodes)
	for i := 0; i < nodes; i += 100 {
		fleet.Faults = append(fleet.Faults,
			synthetic.Degraded(synthetic.NodeName(i), "mlx5_1", now.Add(-history/3)),
			synthetic.Down(synthetic.NodeName(i+1), "mlx5_6", now.Add(-history/2)),
			synthetic.SlowProbes(synthetic.NodeName(i+2), "mlx5_0", now.Add(-history/3)))
	}
	return fleet
}

// hurried writes a rule file in which each group has a shorter interval.
func hurried(b *testing.B, groups []rulefile.Group) string {
	for i, group := range groups {
		groups[i].Interval = model.Duration(group.Every() / hurry)
	}
	return rulefile.Write(b, groups)
}

// requireNoMissedEvaluation fails if Prometheus fell behind, which would make the rules look cheaper.
func requireNoMissedEvaluation(b *testing.B, p *synthetic.Prometheus) {
	for _, sample := range p.Scrape(b).Raised("prometheus_rule_group_iterations_missed_total") {
		b.Errorf("%s missed %s evaluations: this machine is too busy", sample.Metric["rule_group"], sample.Value)
	}
}

func cpuOf(b *testing.B, p *synthetic.Prometheus, work func()) float64 {
	before := p.CPUTime(b)
	work()
	return (p.CPUTime(b) - before).Seconds()
}

// profileRules is the CPU time that evaluating rules takes in a cycle. The rest of the
// process's is mostly the garbage collector's, which runs every two minutes even when idle.
func profileRules(b *testing.B, p *synthetic.Prometheus) float64 {
	command := exec.Command("go", "tool", "pprof", "-top", "-unit=s", "-nodefraction=0", `-focus=prometheus/(rules|promql|tsdb)\.`,
		p.URL(fmt.Sprint("/debug/pprof/profile?seconds=", cycle.Seconds()/hurry)))
	command.Env = append(os.Environ(), "PPROF_TMPDIR="+b.TempDir())
	output, err := command.Output()
	harness.Must(b, err)
	_, total, _ := strings.Cut(string(output), "accounting for ")
	var seconds float64
	_, err = fmt.Sscanf(total, "%fs", &seconds)
	harness.Must(b, err)
	return seconds
}

func only(fleet *synthetic.Fleet, wanted func(name string) bool) iter.Seq[synthetic.Series] {
	return func(yield func(synthetic.Series) bool) {
		for s := range fleet.All() {
			if wanted(s.Name()) && !yield(s) {
				return
			}
		}
	}
}

func metricsNamedIn(b *testing.B, patterns ...string) map[string]bool {
	names := map[string]bool{"up": true}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			harness.Must(b, err)
			for _, name := range regexp.MustCompile(`ib_\w+`).FindAllString(string(content), -1) {
				names[name] = true
			}
		}
	}
	return names
}

// evaluation is a rule's latest.
type evaluation struct {
	name    string
	seconds float64
	alerts  int
}

func evaluations(b *testing.B, p *synthetic.Prometheus) (all []evaluation) {
	loaded, err := p.API.Rules(b.Context(), nil)
	harness.Must(b, err)
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			var failure string
			switch r := rule.(type) {
			case v1.AlertingRule:
				all, failure = append(all, evaluation{r.Name, r.EvaluationTime, len(r.Alerts)}), r.LastError
			case v1.RecordingRule:
				all, failure = append(all, evaluation{r.Name, r.EvaluationTime, 0}), r.LastError
			}
			if failure != "" {
				b.Errorf("%s: %s", all[len(all)-1].name, failure)
			}
		}
	}
	return all
}

// twinsCost is the time of one evaluation of the alert, and of the rule that finds the slow links for it.
func twinsCost(b *testing.B, p *synthetic.Prometheus, slow int) (alerts int, seconds float64) {
	harness.Eventually(b, cycle, func() error {
		time.Sleep(2 * time.Second)
		alerts, seconds = 0, 0
		for _, e := range evaluations(b, p) {
			if e.name == "IBLinkSlowerThanTwins" || strings.Contains(e.name, "faster_twin") {
				alerts, seconds = alerts+e.alerts, seconds+e.seconds
			}
		}
		if alerts != slow {
			return fmt.Errorf("%d alerts for %d slow links", alerts, slow)
		}
		return nil
	})
	return alerts, seconds
}

// load runs every query of a dashboard. A graph gets as many points as it asks
// for, spread over the time in which the rules have run.
func load(b *testing.B, p *synthetic.Prometheus, path string, end time.Time) {
	var board struct {
		Panels []struct {
			Title         string
			MaxDataPoints int
			Targets       []struct {
				Expr    string
				Instant bool
			}
		}
	}
	content, err := os.ReadFile(path)
	harness.Must(b, err)
	harness.Must(b, json.Unmarshal(content, &board))
	variables := strings.NewReplacer("$cluster", ".*", "$job", ".*", "$__range", "20m", "$__rate_interval", "2m")
	for _, panel := range board.Panels {
		seconds := cpuOf(b, p, func() {
			for _, target := range panel.Targets {
				if query := variables.Replace(target.Expr); target.Instant {
					_, _, _, err = p.API.Query(b.Context(), query, end)
				} else {
					_, _, _, err = p.API.QueryRange(b.Context(), query, v1.Range{Start: end.Add(-2 * cycle / hurry), End: end, Step: 2 * cycle / hurry / time.Duration(panel.MaxDataPoints)})
				}
				if err != nil {
					b.Errorf("%s: %v", panel.Title, err)
				}
			}
		})
		if seconds >= 0.1 {
			b.Logf("%.2f s %s", seconds, panel.Title)
		}
	}
}
