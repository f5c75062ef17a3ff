//go:build dashboards

package dashboards

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

// jobs has job 4242, which has ended, between two others on the same nodes that had troubles of their own.
// Job 4400 is healthy, and leaves one rail unused everywhere.
func jobs(ago func(minutes int) time.Time) []synthetic.Fault {
	const retries, waits = "ib_hw_packet_seq_err_total", "ib_port_transmit_wait_total"
	span := func(from, until int) synthetic.Span { return synthetic.Span{From: ago(from), Until: ago(until)} }
	before, during, after, always := span(60, 45), span(45, 15), span(15, -1), span(60, -1)
	nodes := []string{node(2), node(5), node(6), node(11), node(9)}
	return slices.Concat(
		synthetic.Job("4100", before, nodes[1:3]...), synthetic.Job("4242", during, nodes...), synthetic.Job("4300", after, nodes[2:4]...),
		synthetic.Job("4400", always, node(7), node(8)),
		[]synthetic.Fault{
			synthetic.Counting(node(5), "mlx5_0", retries, 1e5, before), synthetic.Counting(node(6), "mlx5_0", retries, 1e5, after),
			synthetic.Counting(node(5), "mlx5_4", retries, 5e3, span(35, 15)), synthetic.Counting(node(11), "mlx5_1", waits, 6e7, during),
			synthetic.Counting(node(5), "mlx5_6", "ib_symbol_error_total", 1, during),
			synthetic.Unused(node(6), "mlx5_7", during), synthetic.WithGPU(node(6), "mlx5_7", 0xbc),
			synthetic.Unused(node(7), "mlx5_7", always), synthetic.Unused(node(8), "mlx5_7", always),
		})
}

// jobVariables finds the job's targets with the dashboard's own query, and writes them as Grafana does.
func jobVariables(t *testing.T, s scene, id string) map[string]string {
	t.Helper()
	var board struct {
		Templating struct {
			List []struct{ Name, Query, Regex string }
		}
	}
	harness.Must(t, json.Unmarshal(jobDashboard(t), &board))
	targets := board.Templating.List[len(board.Templating.List)-1]
	variables := map[string]string{
		"cluster": ".*", "job_id": id, "__interval": "30s", "__interval_ms": "30000", "__rate_interval": "2m",
		"__range": fmt.Sprintf("%.0fs", s.to.Sub(s.from).Seconds()),
	}
	var data struct {
		Result []struct{ Metric model.Metric }
	}
	query := interpolate(strings.TrimPrefix(targets.Query, "query_result"), variables)
	ask(t, s, "query", url.Values{"query": {query}, "time": {fmt.Sprint(s.to.Unix())}}, &data)
	var found []string
	for _, sample := range data.Result {
		found = append(found, regexp.MustCompile(strings.Trim(targets.Regex, "/")).FindStringSubmatch(sample.Metric.String())[1])
	}
	variables[targets.Name] = strings.Join(found, "|")
	return variables
}

func interpolate(query string, variables map[string]string) string {
	return os.Expand(query, func(name string) string {
		if value, known := variables[strings.TrimSuffix(name, ":pipe")]; known {
			return value
		}
		return "$" + name
	})
}

func jobDashboard(t *testing.T) []byte {
	content, err := os.ReadFile(filepath.Join(harness.Root(t), "dashboards/job.json"))
	harness.Must(t, err)
	return content
}

func ask[T any](t *testing.T, s scene, path string, form url.Values, data *T) {
	t.Helper()
	response, err := http.PostForm(s.url+"/api/v1/"+path, form)
	harness.Must(t, err)
	defer response.Body.Close()
	answer := struct {
		Error string
		Data  *T
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		t.Fatalf("%v: %v %s", form, err, answer.Error)
	}
}

func (s scene) jobView(t *testing.T, id string) view {
	v := s.view(t, "job", "")
	v.Variables = jobVariables(t, s, id)
	return v
}

func checkJob(t *testing.T, ended, healthy, unknown board) {
	ended.onFirstScreen(t, "Nodes").reads(t, "5")
	ended.onFirstScreen(t, "Other jobs on its nodes").reads(t, "0")
	ports := ended.onFirstScreen(t, "Ports, the odd ones first")
	want := []string{"degraded", "degraded", "errors", "slow PCIe", "retries", "unused", "waits", "-"}
	if order := ports.column("stands out"); len(order) < len(want) || !slices.Equal(order[:len(want)], want) {
		t.Errorf("the first ports stand out by %q", order)
	}
	ports.row(t, "node", node(2), "device", "mlx5_1", "stands out", "degraded", "rate", "200 Gb/s")
	ports.row(t, "node", node(9), "device", "mlx5_7", "stands out", "degraded", "cabled_to", "su01-p1-ib-leaf-07 port 9")
	ports.row(t, "node", node(11), "device", "mlx5_1", "stands out", "waits", "waits", "60 M ticks/s")
	ports.row(t, "node", node(5), "device", "mlx5_4", "stands out", "retries")
	ports.row(t, "node", node(6), "device", "mlx5_7", "stands out", "unused", "against rail", "0%", "nearest_gpu", "00000000:BC:00.0")
	problems := ended.onFirstScreen(t, "Problems")
	if problems.row(t, "node", node(2), "problem", "link_degraded", "severity", "critical", "lasted", "15 mins"); len(problems.Rows) != 2 {
		t.Errorf("want one node's two problems, and not the link that went down after the job: %v", problems.Rows)
	}
	if got := ended.panel(t, "Transport retries").Legends; !slices.Equal(got, []string{"all", node(5) + " mlx5_4:1"}) {
		t.Errorf("the job's retries are those of %q", got)
	}
	healthy.onFirstScreen(t, "Problems seen").reads(t, "0")
	if rows := healthy.panel(t, "Ports, the odd ones first").Rows; len(rows) == 0 || rows[0][0].Text+rows[0][1].Text+rows[0][3].Text != node(7)+"mlx5_0-" {
		t.Errorf("a healthy job's ports are %v", rows)
	}
	unknown.onFirstScreen(t, "Nodes").reads(t, "no job")
}

var fleetSize = flag.Int("fleet", 64, "the nodes of the larger fleet on which the Job dashboard's cost is counted")

func TestTheJobDashboardReadsAsMuchInAnyFleet(t *testing.T) {
	const small = 8
	p, to := synthetic.StartPrometheus(t), time.Now().Truncate(time.Minute)
	s, fleet := scene{p.URL(""), to.Add(-10 * time.Minute), to}, synthetic.NewFleet(t, *fleetSize)
	for i := range fleet.Nodes { // Jobs 0 and 1 have four nodes, and the others eight.
		id := map[bool]int{true: i / 4, false: 1 + i/8}[i < small]
		fleet.Faults = append(fleet.Faults, synthetic.Job(fmt.Sprint(id), synthetic.Span{From: s.from, Until: to}, synthetic.NodeName(i))...)
	}
	named := regexp.MustCompile(`ib_\w+`).FindAllString(string(jobDashboard(t)), -1)
	named = slices.Compact(slices.Sorted(slices.Values(named)))
	var firstFew []model.LabelValue
	for i := range small {
		firstFew = append(firstFew, model.LabelValue(synthetic.Instance(synthetic.NodeName(i))))
	}
	write := func(first bool) {
		p.Write(func(yield func(synthetic.Series) bool) {
			for series := range fleet.All() {
				if slices.Contains(firstFew, series.Labels["instance"]) == first && slices.Contains(named, series.Name()) && !yield(series) {
					return
				}
			}
		}, s.from, to)
	}
	write(true)
	alone := samplesRead(t, s, "0")
	write(false)
	if inFleet, twice := samplesRead(t, s, "0"), samplesRead(t, s, "2"); alone == 0 || inFleet != alone || twice < alone*19/10 || twice > alone*21/10 {
		t.Errorf("a job reads %d samples among %d nodes and %d among %d, and one of twice its size %d", alone, small, inFleet, fleet.Nodes, twice)
	}
}

// samplesRead runs every query of the dashboard, and adds up Prometheus's own counts.
func samplesRead(t *testing.T, s scene, id string) (total int) {
	t.Helper()
	var board struct {
		Panels []struct {
			Targets []struct {
				Expr    string
				Instant bool
			}
		}
	}
	harness.Must(t, json.Unmarshal(jobDashboard(t), &board))
	variables, peak := jobVariables(t, s, id), 0
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			var data struct {
				Stats struct {
					Samples struct{ TotalQueryableSamples, PeakSamples int }
				}
			}
			form := url.Values{"query": {interpolate(target.Expr, variables)}, "stats": {"true"}}
			for name, at := range map[string]time.Time{"time": s.to, "start": s.from, "end": s.to} {
				form.Set(name, fmt.Sprint(at.Unix()))
			}
			form.Set("step", "30")
			ask(t, s, map[bool]string{true: "query", false: "query_range"}[target.Instant], form, &data)
			total, peak = total+data.Stats.Samples.TotalQueryableSamples, max(peak, data.Stats.Samples.PeakSamples)
		}
	}
	t.Logf("job %s: %d samples read, and at most %d held at once", id, total, peak)
	return total
}
