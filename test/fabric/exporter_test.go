//go:build fabric

package fabric

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// flags point the exporter at the simulated host. The timeout is long because
// a loaded machine can stall the simulator, which reports real losses at once.
func (s *simulator) flags(args ...string) []string {
	args = append(args, "--path.sysfs="+s.sysfs, "--state.file="+filepath.Join(s.dir, "state.json"), "--health.boot-grace=0")
	if args[0] != "forget" && args[0] != "hold" && !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--fabric.timeout") }) {
		args = append(args, "--fabric.timeout=5s")
	}
	return args
}

// run runs a command of the exporter to its end.
func (s *simulator) run(wantCode int, args ...string) string {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	command := s.command(harness.Binary(s.t), s.flags(args...)...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != wantCode {
		s.t.Fatalf("%v: %v, want exit code %d\n%.4000s\n%s", args, err, wantCode, &stdout, &stderr)
	}
	s.release()
	return stdout.String()
}

func (s *simulator) serve(args ...string) *harness.Process {
	s.t.Helper()
	return harness.StartExporter(s.t, s.command(harness.Binary(s.t), s.flags(args...)...))
}

// scrapeUntil returns the first scrape that check accepts.
func (s *simulator) scrapeUntil(exporter *harness.Process, check func(harness.Metrics) error) (metrics harness.Metrics) {
	s.t.Helper()
	harness.Eventually(s.t, patience, func() error {
		metrics = exporter.Scrape(s.t)
		return check(metrics)
	})
	return metrics
}

// nextSweep returns a scrape of a sweep that began after the call.
func (s *simulator) nextSweep(exporter *harness.Process) harness.Metrics {
	s.t.Helper()
	called := time.Now()
	var elapsed float64
	return s.scrapeUntil(exporter, func(m harness.Metrics) error {
		age, err := m.Value("ib_fabric_sweep_age_seconds")
		duration, _ := m.Value("ib_fabric_sweep_duration_seconds")
		if err == nil && age+duration >= elapsed {
			err = fmt.Errorf("the sweep began %gs ago", age+duration)
		}
		elapsed = time.Since(called).Seconds()
		return err
	})
}

// listing is the JSON of the fabric commands.
type listing struct {
	Status          string
	Links           []listedLink
	Hosts, Switches []struct {
		GUID, Name string
		Ports      int
	}
	Problems []struct{ Problem, Severity, Cable, Message string }
}

type listedLink struct {
	State string
	Rate  struct {
		Lanes int
		Speed string
	}
	Ends []struct {
		GUID, Name string
		Port, LID  int
	}
}

func (s *simulator) list(wantCode int, args ...string) (l listing) {
	s.t.Helper()
	harness.Must(s.t, json.Unmarshal([]byte(s.run(wantCode, append([]string{"fabric"}, append(args, "--format=json")...)...)), &l))
	return l
}

// problems reads like "GUID:PORT critical link_down", sorted.
func (l listing) problems() (list []string) {
	for _, problem := range l.Problems {
		list = append(list, problem.Cable+" "+problem.Severity+" "+problem.Problem)
	}
	return sorted(list...)
}

// servedProblems is like listing.problems, with each cable once.
func servedProblems(m harness.Metrics) (list []string) {
	for _, sample := range m.Raised("ib_fabric_problem") {
		list = append(list, fmt.Sprint(sample.Metric["cable"], " ", sample.Metric["severity"], " ", sample.Metric["problem"]))
	}
	return slices.Compact(sorted(list...))
}

func sorted(list ...string) []string { return slices.Sorted(slices.Values(list)) }
