package exporter

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// view is what one way of asking says of a host. Each problem reads "severity kind place".
type view struct {
	status   string
	problems string
}

func newView(status string, problems []string) view {
	slices.Sort(problems)
	return view{strings.ToLower(status), strings.ToLower(strings.Join(problems, ", "))}
}

func fromJSON(t *testing.T, host report.Host) view {
	var problems []string
	for _, p := range host.Problems {
		problems = append(problems, strings.TrimSpace(fmt.Sprint(p.Severity, " ", p.Kind, " ", strings.TrimSuffix(fmt.Sprint(p.Device, ":", p.Number), ":0"))))
		if p.Since.IsZero() {
			t.Errorf("%s has no start", p.Kind)
		}
	}
	return newView(string(host.Status), problems)
}

var (
	tag         = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)
	problemLine = regexp.MustCompile(`(?m)^ *(CRITICAL|WARNING) ([a-z]+_[a-z_]+)(?: on (.*))?$`)
)

// fromText reads a report as a person does. A fleet's has the node's name before each place.
func fromText(text, node string) view {
	var problems []string
	for _, line := range problemLine.FindAllStringSubmatch(text, -1) {
		problems = append(problems, strings.TrimSpace(line[1]+" "+line[2]+" "+strings.TrimSpace(strings.TrimPrefix(line[3], node))))
	}
	status, _, _ := strings.Cut(strings.TrimSpace(text), ":")
	return newView(status, problems)
}

func fromMetrics(t *testing.T, metrics harness.Metrics) view {
	var problems []string
	for _, sample := range metrics.Raised("ib_problem") {
		m := sample.Metric
		problems = append(problems, strings.TrimSpace(fmt.Sprint(m["severity"], " ", m["problem"], " ", strings.TrimSuffix(string(m["device"]+":"+m["port"]), ":"))))
	}
	if starts := len(metrics.Select("ib_problem_since_timestamp_seconds")); starts != len(problems) {
		t.Errorf("%d problems have %d starts", len(problems), starts)
	}
	return newView(string(metrics.Select("ib_status_info")[0].Metric["status"]), problems)
}

// views asks in every way. The commands take flags, and must exit as their status says.
func views(t *testing.T, exporter *harness.Process, flags ...string) map[string]view {
	get := func(route string) string {
		body, err := harness.Get(exporter.URL(route))
		harness.Must(t, err)
		return body
	}
	var api, local report.Host
	var fleet report.Fleet
	codes := map[int]bool{}
	check := func(args ...string) string {
		command := exec.Command(harness.Binary(t), append([]string{"check"}, args...)...)
		output, _ := command.Output()
		codes[command.ProcessState.ExitCode()] = true
		return string(output)
	}
	hosts, snapshot := "--hosts="+exporter.Address, filepath.Join(t.TempDir(), "host.txtar")
	harness.Must(t, errors.Join(
		json.Unmarshal([]byte(get("/api/v1/status")), &api),
		json.Unmarshal([]byte(check(append(flags, "--format=json")...)), &local),
		json.Unmarshal([]byte(check(hosts, "--format=json")), &fleet),
		exec.Command(harness.Binary(t), append([]string{"snapshot", snapshot}, flags...)...).Run()))
	all := map[string]view{
		"/api/v1/status": fromJSON(t, api), "check's JSON": fromJSON(t, local), "the JSON of check --hosts": fromJSON(t, fleet.Hosts[0].Host),
		"/status": fromText(html.UnescapeString(tag.ReplaceAllString(get("/status"), "")), api.Node), "/metrics": fromMetrics(t, exporter.Scrape(t)),
		"check": fromText(check(flags...), api.Node), "check --hosts": fromText(check(hosts), api.Node),
		"a snapshot": fromText(check("--path.sysfs="+snapshot), api.Node),
	}
	check(append(flags, "-q")...)
	if check(hosts, "-q"); len(codes) != 1 || !codes[api.Status.ExitCode()] {
		all["the exit codes"] = view{status: fmt.Sprint(codes)}
	}
	return all
}

func disagreement(all map[string]view, want view) (err error) {
	for name, got := range all {
		if got != want {
			err = errors.Join(err, fmt.Errorf("%s says %+v, want %+v", name, got, want))
		}
	}
	return err
}

func TestEveryViewOfAFixtureAgrees(t *testing.T) {
	fixtures, _ := filepath.Glob(harness.Fixture(t, "*"))
	if len(fixtures) == 0 {
		t.Fatal("no fixtures")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			t.Parallel()
			flags := []string{"--path.sysfs=" + fixture, "--health.boot-grace=0"}
			all := views(t, harness.Start(t, flags...), flags...)
			harness.Must(t, disagreement(all, all["/metrics"]))
		})
	}
}

// probingNodes starts exporters that probe each other over TCP. The first is n's, with its token.
func probingNodes(n *testNode, token string, count int) (first *harness.Process, commandFlags []string) {
	var addresses []string
	for range count {
		addresses = append(addresses, harness.FreeAddress(n.t))
	}
	slices.Sort(addresses)
	probing := func(i int, token string) []string {
		path := filepath.Join(n.t.TempDir(), "token")
		harness.SetFile(n.t, path, token)
		return []string{
			fmt.Sprint("--node.name=node", i), "--probe.listen-address=" + addresses[i], "--probe.peer=" + strings.Join(addresses, ","), "--probe.token-file=" + path,
			"--probe.transport=tcp", "--probe.interval=4s", "--probe.latency-interval=500ms", "--probe.duration=5ms",
		}
	}
	for i := 1; i < count; i++ {
		harness.Start(n.t, append(probing(i, sharedToken), "--path.sysfs="+harness.Fixture(n.t, "qdr-node"))...)
	}
	return n.start(probing(0, token)...), []string{"--path.sysfs=" + n.sysfs, "--state.file=" + n.state, "--node.name=node0", "--health.boot-grace=0"}
}

const sharedToken = "a-token-that-the-test-exporters-share"

// The commands are not given the config, so what they know comes through the state file.
func TestEveryViewOfAHostWithBadPathsAgrees(t *testing.T) {
	for name, test := range map[string]struct {
		token, config, stored string
		nodes                 int
		want                  view
	}{
		"a bad path":      {sharedToken, "ports: [{max_write_latency: 1ns}]", `"bad": true`, 2, view{"warning", ""}},
		"blame":           {sharedToken, "ports: [{max_write_latency: 1ns}]", "probe_slow", 4, view{"warning", "warning probe_slow"}},
		"a refused token": {"a-token-that-no-other-exporter-has", "", "unauthorized", 2, view{"warning", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, "qdr-node")
			harness.SetFile(t, n.config, test.config)
			exporter, flags := probingNodes(n, test.token, test.nodes)
			n.storesSoon(exporter, test.stored)
			harness.Must(t, disagreement(views(t, exporter, flags...), test.want))
		})
	}
}
