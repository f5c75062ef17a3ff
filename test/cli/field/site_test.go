// Package field holds the exporter to the right answers for the hosts in fixtures/field.
package field

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/common/expfmt"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// site is an exporter that is shown one host after another.
type site struct {
	t       *testing.T
	now     time.Time
	store   *state.Store
	rules   []config.Rule
	command bool

	status  *monitor.Status
	metrics harness.Metrics
}

func newSite(t *testing.T) *site {
	return &site{t: t, now: time.Unix(1_800_000_000, 0), store: state.InMemory(&state.Memory{})}
}

func (s *site) configure(yaml string) *site {
	s.t.Helper()
	rules, err := config.Parse([]byte(yaml))
	harness.Must(s.t, err)
	s.rules = rules
	return s
}

func (s *site) load(path string) *site {
	s.t.Helper()
	rules, err := config.Load(path)
	harness.Must(s.t, err)
	s.rules = rules
	return s
}

// edit changes a fixture's entry, or drops it by giving false.
type edit func(tree.Entry) (tree.Entry, bool)

func matches(pattern, name string) bool {
	depth, parts := strings.Count(pattern, "/")+1, strings.Split(name, "/")
	matched, _ := path.Match(pattern, path.Join(parts[max(0, len(parts)-depth):]...))
	return matched
}

// set gives a value to the files whose path ends like the pattern.
func set(pattern, value string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		if matches(pattern, e.Path) {
			e.Kind, e.Text = tree.Value, value+"\n"
		}
		return e, true
	}
}

func fail(pattern string, errno syscall.Errno) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		if matches(pattern, e.Path) {
			e.Kind, e.Errno = tree.Failure, errno
		}
		return e, true
	}
}

// without drops whatever has the text in its path or in its link's target.
func without(part string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		return e, !strings.Contains(e.Path, part) && (e.Kind != tree.Link || !strings.Contains(e.Text, part))
	}
}

func renamed(from, to string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		e.Path, e.Text = strings.ReplaceAll(e.Path, from, to), strings.ReplaceAll(e.Text, from, to)
		return e, true
	}
}

func passedThrough(function string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		if matches(function+"/driver", e.Path) {
			e.Text = path.Join(path.Dir(e.Text), "vfio-pci")
		}
		return e, true
	}
}

func open(t *testing.T, fixture string, edits ...edit) *tree.Archive {
	t.Helper()
	original, err := tree.ReadArchive(harness.Fixture(t, "field/"+fixture))
	harness.Must(t, err)
	return edited(t, original, edits...)
}

func edited(t *testing.T, original *tree.Archive, edits ...edit) *tree.Archive {
	t.Helper()
	changed := &tree.Archive{}
	for _, entry := range original.Entries() {
		keep := true
		for i := 0; i < len(edits) && keep; i++ {
			entry, keep = edits[i](entry)
		}
		if keep {
			harness.Must(t, changed.Add(entry))
		}
	}
	return changed
}

// sees judges a host ten seconds on.
func (s *site) sees(fixture string, edits ...edit) *site {
	s.t.Helper()
	return s.seesTree(open(s.t, fixture, edits...))
}

func (s *site) seesTree(files tree.Tree) *site {
	s.t.Helper()
	s.now = s.now.Add(10 * time.Second)
	status, err := monitor.New(monitor.Options{
		Node: "node01", Tree: files, Store: s.store, Allows: func(string) bool { return true },
		Rules: func() []config.Rule { return s.rules }, Origin: monitor.Origin{Taken: s.now, Bystander: s.command}, Logger: log.NewNopLogger(),
	}).Refresh(s.t.Context())
	harness.Must(s.t, err)
	var samples collector.Samples
	samples.Scrape(status, collector.Host())
	families, err := samples.Gather()
	harness.Must(s.t, err)
	var text bytes.Buffer
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&text, family)
		harness.Must(s.t, err)
	}
	s.status = status
	s.metrics, err = harness.ParseMetrics(text.String())
	harness.Must(s.t, err)
	return s.serves(0, "ib_scrape_duplicate_series")
}

func (s *site) after(d time.Duration) *site {
	s.now = s.now.Add(d)
	return s
}

// raises takes each problem as "kind device". With none, the host must be OK.
func (s *site) raises(want ...string) *site {
	s.t.Helper()
	var got []string
	for _, sample := range s.metrics.Raised("ib_problem") {
		got = append(got, fmt.Sprintf("%s %s", sample.Metric["problem"], sample.Metric["device"]))
	}
	if slices.Sort(got); !slices.Equal(got, want) || want == nil && s.status.Verdict.Level != problem.LevelOK {
		s.t.Fatalf("raises %q, want %q:\n%s", got, want, s.text())
	}
	return s
}

// capacity is the sum of the cables' expected rates, in Gb/s.
func (s *site) capacity(want float64) *site {
	s.t.Helper()
	var got float64
	for _, cable := range s.metrics.Select("ib_port_role_info", "role=cable") {
		for _, rate := range s.metrics.Select("ib_expected_rate_bytes_per_second", "device="+string(cable.Metric["device"]), "port="+string(cable.Metric["port"])) {
			got += float64(rate.Value) / link.BytesPerGigabit
		}
	}
	if got != want {
		s.t.Errorf("capacity is %g, want %g:\n%s", got, want, s.text())
	}
	return s
}

// roles takes a letter for each port, in order. A capital is one that is probed.
func (s *site) roles(want string) *site {
	s.t.Helper()
	var got strings.Builder
	for i := range s.status.Verdict.Ports {
		port := &s.status.Verdict.Ports[i]
		if letter := string(port.Role[:1]); port.Probed() {
			got.WriteString(strings.ToUpper(letter))
		} else {
			got.WriteString(letter)
		}
	}
	if got.String() != want {
		s.t.Errorf("roles are %s, want %s:\n%s", got.String(), want, s.text())
	}
	return s
}

func (s *site) serves(want float64, name string, labels ...string) *site {
	s.t.Helper()
	if err := s.metrics.Is(want, name, labels...); err != nil {
		s.t.Error(err)
	}
	return s
}

func (s *site) rate(gbps float64) *site {
	s.t.Helper()
	return s.serves(gbps*link.BytesPerGigabit, "ib_rate_bytes_per_second")
}

func (s *site) text() string {
	var out strings.Builder
	harness.Must(s.t, render.Write(&out, report.Describe(s.status), render.Style{}))
	return out.String()
}

// says looks in what check prints. A part that starts with "!" must not be there.
func (s *site) says(parts ...string) *site {
	s.t.Helper()
	words := strings.Join(strings.Fields(s.text()), " ")
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(words, part) == absent {
			s.t.Errorf("%q present: %t, in:\n%s", part, absent, s.text())
		}
	}
	return s
}

func configOf(t *testing.T, name string) string {
	return strings.TrimSuffix(harness.Fixture(t, "field/"+name), "txtar") + "yml"
}

func down(port string) []edit {
	return []edit{set(port+"/state", "1: DOWN"), set(port+"/phys_state", "2: Polling")}
}
