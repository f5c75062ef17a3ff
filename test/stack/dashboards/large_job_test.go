//go:build dashboards

package dashboards

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

func TestVictoriaMetricsTakesTheQueriesOfAJobOfAnySize(t *testing.T) {
	address := harness.FreeAddress(t)
	store := harness.StartCommand(t, exec.Command(harness.Tool(t, "victoria-metrics", "victoria-metrics"),
		"-httpListenAddr="+address, "-storageDataPath="+t.TempDir()))
	store.Address = address
	store.AwaitHTTP(t, "/health")
	to := time.Now().Add(-time.Minute)
	s := scene{store.URL(""), to.Add(-time.Hour), to}
	post := func(path, body string) int {
		response, err := http.Post(store.URL(path), "application/x-www-form-urlencoded", strings.NewReader(body))
		harness.Must(t, err)
		response.Body.Close()
		return response.StatusCode
	}
	if post("/api/v1/query", "query="+strings.Repeat("a", 16385)) == http.StatusOK {
		t.Fatal("this VictoriaMetrics has no limit")
	}

	jobs := map[string][]string{}
	var samples strings.Builder
	for style, instance := range map[string]func(int) string{
		"rack":   func(i int) string { return synthetic.Instance(synthetic.NodeName(i)) },
		"domain": func(i int) string { return fmt.Sprintf("gpu%d.compute.hpc.east.example.org:19315", i) },
		"ipv4":   func(i int) string { return fmt.Sprintf("10.8.%d.%d:19315", i/250, i%250+1) },
		"ipv6":   func(i int) string { return fmt.Sprintf("[fd00::%x]:19315", i) },
		"random": func(i int) string { return fmt.Sprintf("%08x-node", uint32(i)*2654435761) },
	} {
		sizes := []int{27, 64, 1000}
		if style == "rack" {
			sizes = append(sizes, 10000)
		}
		for _, size := range sizes {
			id := fmt.Sprint(style, size)
			for i := range size {
				jobs[id] = append(jobs[id], instance(i))
				fmt.Fprintf(&samples, "ib_job_info{job_id=%q,instance=%q} 1 %d\n", id, instance(i), to.Add(-time.Minute).UnixMilli())
			}
		}
	}
	post("/api/v1/import/prometheus", samples.String())
	post("/internal/force_flush", "")

	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	harness.Must(t, json.Unmarshal(jobDashboard(t), &board))
	for id, instances := range jobs {
		variables := jobVariables(t, s, id)
		targets := regexp.MustCompile("^(?:" + variables["targets"] + ")$")
		for _, instance := range instances {
			if !targets.MatchString(instance) {
				t.Fatalf("job %s: the targets %q leave out %s", id, variables["targets"], instance)
			}
		}
		if id == "rack27" && targets.MatchString(synthetic.Instance(synthetic.NodeName(27))) {
			t.Errorf("a small job's targets %q take in the next node", variables["targets"])
		}
		variables["job_id"] = strings.Repeat("0", 36) // A pod's UID, of which there is nothing to read.
		for _, panel := range board.Panels {
			for _, target := range panel.Targets {
				ask(t, s, "query", url.Values{"query": {interpolate(target.Expr, variables)}}, &struct{}{})
			}
		}
	}
}
