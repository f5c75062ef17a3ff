package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

func readDashboards(t *testing.T, dir string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dashboard in %s: %v", dir, err)
	}
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(content)
	}
	return files
}

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(readDashboards(t, dir), readDashboards(t, "..")); diff != "" {
		t.Errorf("run `make generate` (-generated +committed):\n%s", diff)
	}
}

func eachPanel(t *testing.T, check func(b board, p *dashboard.Panel)) {
	t.Helper()
	for _, b := range boards() {
		model, err := b.builder().Build()
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range model.Panels {
			if p.Panel != nil {
				check(b, p.Panel)
			}
		}
	}
}

func TestPanelsAreDescribed(t *testing.T) {
	eachPanel(t, func(b board, p *dashboard.Panel) {
		if *p.Title == "" || *p.Description == "" {
			t.Errorf("%s: panel %d (%s) lacks a title or a description", b.title, *p.Id, *p.Title)
		}
		if p.Type != "table" && *p.FieldConfig.Defaults.Unit == "" {
			t.Errorf("%s: %s has no unit", b.title, *p.Title)
		}
	})
}

// The variables have values as long as anyone would choose, and the targets as long as they can get.
func TestNoQueryIsTooLongForVictoriaMetrics(t *testing.T) {
	const longestQuery = 16384
	long := func(bytes int) string { return strings.Repeat("x", bytes) }
	values := strings.NewReplacer("${targets:pipe}", long(targetsBytes), "$cluster", long(64), "$job_id", long(64),
		"$job", long(64), "$network", long(64), "$node", long(64), "$instance", long(64))
	check := func(title, query string) {
		if length := len(values.Replace(query)); length > longestQuery {
			t.Errorf("%s has a query of %d bytes", title, length)
		}
	}
	eachPanel(t, func(b board, p *dashboard.Panel) {
		for _, target := range p.Targets {
			check(b.title+": "+*p.Title, target.(prometheus.Dataquery).Expr)
		}
	})
	variable, err := targetsVariable().Build()
	if err != nil {
		t.Fatal(err)
	}
	check(variable.Name, *variable.Query.String)
}

func TestPanelsFillTheirLines(t *testing.T) {
	filled := map[string]map[uint32]uint32{}
	eachPanel(t, func(b board, p *dashboard.Panel) {
		if filled[b.title] == nil {
			filled[b.title] = map[uint32]uint32{}
		}
		filled[b.title][p.GridPos.Y] += p.GridPos.W
	})
	for title, lines := range filled {
		for y, width := range lines {
			if width != 24 {
				t.Errorf("%s: the panels at y=%d are %d wide, want 24", title, y, width)
			}
		}
	}
}
