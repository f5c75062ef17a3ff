//go:build install

package install

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// npdMonitor has the fields of node-problem-detector's CustomPluginConfig that the chart sets.
type npdMonitor struct {
	Plugin, Source string
	PluginConfig   struct {
		InvokeInterval    string `json:"invoke_interval"`
		Timeout           string
		MaxOutputLength   int `json:"max_output_length"`
		Concurrency       int
		SkipInitialStatus bool `json:"skip_initial_status"`
	}
	Conditions []struct{ Type, Reason, Message string }
	Rules      []struct {
		Type, Condition, Reason, Path string
		Args                          []string
	}
}

func TestTheDetectorsRuleTellsHealthyFromCriticalFromUnknown(t *testing.T) {
	sysfs := harness.Unpack(t, "qdr-node")
	exporter := harness.Start(t, "--path.sysfs="+sysfs, "--health.confirm=0")
	_, port, err := net.SplitHostPort(exporter.Address)
	harness.Must(t, err)
	objects := renderChart(t, chart, "--set", "nodeProblemDetector.enabled=true,port="+port+",nodeProblemDetector.binaryPath="+harness.Binary(t))

	var monitor npdMonitor
	decoder := json.NewDecoder(strings.NewReader(objects["ConfigMap/ib-exporter-npd"].Data["ib-exporter.json"]))
	decoder.DisallowUnknownFields()
	harness.Must(t, decoder.Decode(&monitor))
	rule := monitor.Rules[0]
	timeout, err := time.ParseDuration(monitor.PluginConfig.Timeout)
	harness.Must(t, err)
	if monitor.PluginConfig.MaxOutputLength != render.MaxConditionBytes || timeout <= 10*time.Second || rule.Condition != monitor.Conditions[0].Type {
		t.Errorf("the detector would cut the check short, or refuse its rule: %+v", monitor)
	}
	expect := func(code int, message string) {
		t.Helper()
		command := exec.Command(rule.Path, rule.Args...)
		if output, _ := command.Output(); command.ProcessState.ExitCode() != code || !strings.Contains(string(output), message) {
			t.Errorf("%s: %s with %q, want %d with %q", command, command.ProcessState, output, code, message)
		}
	}
	expect(0, "has no open incidents")
	harness.SetPort(t, sysfs, "mlx4_0", "rate", "20 Gb/sec (4X DDR)")
	expect(1, "link_degraded on mlx4_0:1: runs at 20 Gb/s (4X DDR), expected 40 Gb/s")
	exporter.Stop(syscall.SIGTERM)
	expect(2, "gave no answer")

	detector, exporters := objects["DaemonSet/ib-exporter-npd"].Spec.Template, objects["DaemonSet/ib-exporter"].Spec.Template
	const name = "app.kubernetes.io/name"
	if !detector.Spec.HostNetwork || detector.Metadata.Labels[name] == exporters.Metadata.Labels[name] {
		t.Errorf("the detector cannot reach its exporter, or would be listed as a peer: %+v", detector)
	}
}

func TestYourOwnDetectorGetsOnlyTheConfig(t *testing.T) {
	var made []string
	for key := range renderChart(t, chart, "--set", "nodeProblemDetector.enabled=true,nodeProblemDetector.daemonSet=false") {
		if strings.HasSuffix(key, "-npd") {
			made = append(made, key)
		}
	}
	if len(made) != 1 || made[0] != "ConfigMap/ib-exporter-npd" {
		t.Errorf("the chart made %q", made)
	}
}

func TestTheSidecarNamesAJobWhileItRuns(t *testing.T) {
	type hook struct{ Exec struct{ Command []string } }
	var spec struct {
		Sidecars []struct{ Lifecycle map[string]hook } `yaml:"initContainers"`
	}
	harness.Must(t, yaml.Unmarshal([]byte(read(t, harness.Root(t), "deploy/helm/job-sidecar.yaml")), &spec))
	jobs := filepath.Join(t.TempDir(), "jobs")
	harness.Must(t, os.Mkdir(jobs, 0o755))
	t.Setenv("JOB", "train-7")
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "qdr-node"), "--probe.inhibit-dir="+jobs)
	after := func(name string, want int) {
		command := spec.Sidecars[0].Lifecycle[name].Exec.Command
		run(t, "", command[0], command[1], strings.ReplaceAll(command[2], "/jobs", jobs))
		harness.Eventually(t, time.Minute, func() error {
			if served := exporter.Scrape(t).Select("ib_job_info", "job_id=train-7"); len(served) != want {
				return fmt.Errorf("after %s the exporter serves %v", name, served)
			}
			return nil
		})
	}
	after("postStart", 1)
	after("preStop", 0)
}
