//go:build dashboards

package dashboards

import (
	"cmp"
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

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

// jobs has job 4242, which has ended, between two others on the same nodes that had troubles of their own.
// Job 4400 is healthy, and leaves one rail unused everywhere.
func jobs(ago func(minutes int) time.Time) []synthetic.Fault {
	const retries, waits = "ib_hw_packet_seq_err_total", "ib_port_transmit_wait_total"
	span := func(from, until int) synthetic.Span { return synthetic.Span{From: ago(from), Until: ago(until)} }
	before, during, after, always := span(60, 45), span(45, 15), span(15, -1), span(60, -1)
	nodes := []string{"gpu002", "gpu005", "gpu006", "gpu011"}
	return slices.Concat(
		synthetic.Job("4100", before, nodes[1:3]...), synthetic.Job("4242", during, nodes...), synthetic.Job("4300", after, nodes[2:]...),
		synthetic.Job("4400", always, "gpu007", "gpu008"),
		[]synthetic.Fault{
			synthetic.Counting("gpu005", "mlx5_0", retries, 1e5, before), synthetic.Counting("gpu006", "mlx5_0", retries, 1e5, after),
			synthetic.Counting("gpu005", "mlx5_4", retries, 5e3, span(35, 15)), synthetic.Counting("gpu011", "mlx5_1", waits, 6e7, during),
			synthetic.Unused("gpu006", "mlx5_7", during), synthetic.WithGPU("gpu006", "mlx5_7", 0xbc),
			synthetic.Unused("gpu007", "mlx5_7", always), synthetic.Unused("gpu008", "mlx5_7", always),
		})
}

// jobVariables finds the job's targets with the dashboard's own query, and writes them as Grafana does.
func jobVariables(t *testing.T, s scene, id string) map[string]string {
	t.Helper()
	var board struct {
		Templating struct {
			List []struct{ Name, Query, AllValue string }
		}
	}
	harness.Must(t, json.Unmarshal(jobDashboard(t), &board))
	targets := board.Templating.List[len(board.Templating.List)-1]
	query := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(strings.NewReplacer("$job_id", id, "$cluster", ".*").Replace(targets.Query))
	var found []string
	ask(t, s, "label/"+query[2]+"/values", url.Values{"match[]": {query[1]}}, &found)
	return map[string]string{
		"cluster": ".*", "job_id": id, targets.Name: cmp.Or(targets.AllValue, "("+strings.Join(found, "|")+")"), "__interval": "30s", "__interval_ms": "30000",
	}
}

func jobDashboard(t *testing.T) []byte {
	content, err := os.ReadFile(filepath.Join(harness.Root(t), "dashboards/job.json"))
	harness.Must(t, err)
	return content
}

func ask[T any](t *testing.T, s scene, path string, form url.Values, data *T) {
	t.Helper()
	response, err := http.Get(s.url + "/api/v1/" + path + "?" + form.Encode())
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
	ended.onFirstScreen(t, "Nodes").reads(t, "4")
	ended.onFirstScreen(t, "Other jobs on its nodes").reads(t, "0")
	ports := ended.onFirstScreen(t, "Ports, the odd ones first")
	var order []string
	for _, row := range ports.Rows[:min(5, len(ports.Rows))] {
		order = append(order, row[3].Text)
	}
	if !slices.Equal(order, []string{"errors", "retries", "unused", "waits", "-"}) {
		t.Errorf("the first ports stand out by %q", order)
	}
	ports.row(t, "node", "gpu002", "device", "mlx5_1", "stands out", "errors")
	ports.row(t, "node", "gpu005", "device", "mlx5_4", "stands out", "retries")
	ports.row(t, "node", "gpu006", "device", "mlx5_7", "stands out", "unused", "against rail", "0%", "nearest_gpu", "00000000:BC:00.0")
	problems := ended.onFirstScreen(t, "Problems")
	if problems.row(t, "node", "gpu002", "problem", "link_degraded", "severity", "critical", "lasted", "15 mins"); len(problems.Rows) != 2 {
		t.Errorf("want gpu002's two problems, and not the link that went down after the job: %v", problems.Rows)
	}
	if got := ended.panel(t, "Transport retries").Legends; !slices.Equal(got, []string{"all", "gpu005 mlx5_4:1"}) {
		t.Errorf("the job's retries are those of %q", got)
	}
	healthy.onFirstScreen(t, "Problems seen").reads(t, "0")
	if rows := healthy.panel(t, "Ports, the odd ones first").Rows; len(rows) == 0 || rows[0][0].Text+rows[0][1].Text+rows[0][3].Text != "gpu007mlx5_0-" {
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
	write := func(first bool) {
		p.Write(func(yield func(synthetic.Series) bool) {
			for series := range fleet.All() {
				var number int
				_, _ = fmt.Sscanf(string(series.Labels["instance"]), "gpu%d", &number)
				if (number <= small) == first && slices.Contains(named, series.Name()) && !yield(series) {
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
	variables["__range"], variables["__rate_interval"] = s.to.Sub(s.from).String(), "2m"
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			var data struct {
				Stats struct {
					Samples struct{ TotalQueryableSamples, PeakSamples int }
				}
			}
			form := url.Values{"query": {os.Expand(target.Expr, func(name string) string { return variables[name] })}, "stats": {"true"}}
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
