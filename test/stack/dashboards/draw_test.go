//go:build dashboards

// Package dashboards draws the shipped dashboards with Grafana's own libraries
// in Chromium, from a real Prometheus, and checks what a reader would see.
package dashboards

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

var pictures = flag.String("pictures", "", "keep the pictures in this folder: NAME.png is the first screen, and NAME-whole.png all")

// firstScreen is what a display of 1080 lines leaves below a browser's and Grafana's bars.
const firstScreen = 860

// view is one dashboard with its variables set.
type view struct {
	Prometheus string            `json:"prometheus"`
	Dashboard  string            `json:"dashboard"`
	Variables  map[string]string `json:"variables"`
	From       int64             `json:"from"`
	To         int64             `json:"to"`
	Picture    string            `json:"picture"`
	Whole      bool              `json:"whole"`
}

type cell struct{ Text, Color string }

// panel is what a panel shows.
type panel struct {
	Title, Text                  string
	Bottom                       float64
	Legends, Columns, Clipped    []string
	Rows                         [][]cell
	ScrollsSideways, ScrollsDown bool
}

// scene is a Prometheus that has watched 12 nodes for 50 minutes.
type scene struct {
	url      string
	from, to time.Time
}

func newScene(t *testing.T, faults func(ago func(minutes int) time.Time) []synthetic.Fault) scene {
	t.Helper()
	to := time.Now().Truncate(time.Minute)
	ago := func(minutes int) time.Time { return to.Add(-time.Duration(minutes) * time.Minute) }
	fleet, p := synthetic.NewFleet(t, 12), synthetic.StartPrometheus(t)
	fleet.Swept, fleet.HostCables, fleet.Optics = true, true, true
	if faults != nil {
		fleet.Faults = faults(ago)
	}
	p.Write(fleet.All(), ago(58), to)
	p.Replay(ago(52), to)
	return scene{p.URL(""), ago(50), to}
}

func (s scene) view(t *testing.T, dashboard, node string) view {
	return view{
		Prometheus: s.url, Dashboard: filepath.Join(harness.Root(t), "dashboards", dashboard+".json"), From: s.from.Unix(), To: s.to.Unix(),
		Variables: map[string]string{"cluster": ".*", "job": ".*", "network": ".*", "node": node, "instance": synthetic.Instance(node)},
	}
}

// board is a drawn dashboard.
type board []panel

func draw(t *testing.T, views map[string]view) map[string]board {
	t.Helper()
	if _, err := os.Stat("testdata/draw/node_modules"); err != nil {
		t.Fatalf("run `npm ci` in test/stack/dashboards/testdata/draw, as `make test-dashboards` does: %v", err)
	}
	folder, names, list := cmp.Or(*pictures, t.TempDir()), slices.Sorted(maps.Keys(views)), []view{}
	for _, name := range names {
		v := views[name]
		v.Picture, v.Whole = filepath.Join(folder, name), *pictures != ""
		list = append(list, v)
	}
	input, err := json.Marshal(list)
	harness.Must(t, err)
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), harness.Tool(t, "node", "nodejs"), "testdata/draw/draw.js", harness.Tool(t, "chromium", "chromium"))
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("draw.js: %v\n%s", err, &complaints)
	}
	var drawn []board
	harness.Must(t, json.Unmarshal(output, &drawn))
	boards := map[string]board{}
	for i, name := range names {
		boards[name] = drawn[i]
	}
	return boards
}

// onFirstScreen finds a panel that can be seen whole without scrolling.
func (b board) onFirstScreen(t *testing.T, title string) panel {
	t.Helper()
	p := b.panel(t, title)
	if p.Bottom > firstScreen {
		t.Errorf("%s ends at %.0f px, below the first screen", title, p.Bottom)
	}
	return p
}

func (b board) panel(t *testing.T, title string) panel {
	t.Helper()
	i := slices.IndexFunc(b, func(p panel) bool { return p.Title == title })
	if i < 0 {
		t.Fatalf("no panel is called %q", title)
	}
	return b[i]
}

func (p panel) reads(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(p.Text), " "); got != want {
		t.Errorf("%s reads %q, want %q", p.Title, got, want)
	}
}

// row finds the row that has these cells, given as titles and texts, and returns its cells by title.
func (p panel) row(t *testing.T, pairs ...string) map[string]cell {
	t.Helper()
	for _, cells := range p.Rows {
		row, matches := map[string]cell{}, true
		for i, c := range cells {
			row[p.Columns[i]] = c
		}
		for pair := range slices.Chunk(pairs, 2) {
			matches = matches && row[pair[0]].Text == pair[1]
		}
		if matches {
			return row
		}
	}
	t.Errorf("%s has no row with %q: %q, %v", p.Title, pairs, p.Columns, p.Rows)
	return nil
}

// column returns the texts of the rows that are drawn.
func (p panel) column(title string) (texts []string) {
	if at := slices.Index(p.Columns, title); at >= 0 {
		for _, cells := range p.Rows {
			texts = append(texts, cells[at].Text)
		}
	}
	return texts
}
