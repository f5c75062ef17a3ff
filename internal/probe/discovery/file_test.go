package discovery

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// peerFiles all list gpu1:9, gpu2:9 and [::1]:80.
var peerFiles = []string{
	"# compute\ngpu1\n\n  GPU2   # spare\n[::1]:80\n",
	"gpu[1-2],[::1]:80",
	"gpu1 slots=4\ngpu2 slots = 4 max-slots=8 # Open MPI\ngpu1\n[::1]:80\n",
	"gpu1:8\ngpu2:192 ifhn=10.0.0.2 # MPICH\n[::1]:80\n",
	`[{"targets": ["gpu1", "gpu2:9"], "labels": {"rack": "a"}},` + "\n\t" + `{"targets": ["[::1]:80"]}]`,
	"# compute\n---\n- targets:\n    - gpu[1-2]\n  labels: {rack: 7}\n---\n- targets: ['[::1]:80']\n",
	"\n[\n  {targets: [gpu1, gpu2, '[::1]:80']}\n]\n",
}

func parseText(content string) ([]string, error) {
	return parseFile([]byte(content), 9)
}

func TestPeerFilesAsPeopleSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peers")
	for _, clean := range peerFiles {
		for _, saved := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\n\n" + clean + "\n\n",
			strings.Repeat("# a long preface\n", 7000) + clean, clean + strings.Repeat("\r\n", 70_000),
		} {
			harness.Must(t, os.WriteFile(path, []byte(saved), 0o600))
			if got, err := readFile(path, 9); err != nil || strings.Join(got, " ") != "gpu1:9 gpu2:9 [::1]:80" {
				t.Errorf("%.200q: got %q, %v", saved, got, err)
			}
		}
	}
}

func TestAnEmptyJSONFileIsNoEmptyList(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peers.JSON")
	harness.SetFile(t, path, "")
	if _, err := readFile(path, 9); !errors.Is(err, errUnwritten) {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatLookStructuredButAreNot(t *testing.T) {
	for content, want := range map[string]string{"[::1]:80\n": "[::1]:80", "[1-2]n\n": "1n:9 2n:9", "": "", "[]": "", "# none yet\n": "", "targets:1024": "targets:1024"} {
		if got, err := parseText(content); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func TestBadPeerFilesNameTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		"Include leaves.conf":      "--probe.peer-slurm",
		"SwitchName=s0 Nodes=gpu1": "--probe.peer-slurm",
		"gpu1 slot=4":              `"slot=4"`,
		"gpu1\n\ngpu[2-\n":         "line 3",
		`[{"target": ["gpu1"]}]`:   `unknown field "target"`,
		"- target: [gpu1]":         `line 1: not a list of groups with targets, as in Prometheus's file_sd: unknown field "target"`,
		`[{"targets": ["gpu1"`:     "file_sd",
		`{"targets": ["gpu1"]}`:    "file_sd",
		`["gpu1", "gpu2"]`:         "file_sd",
		"targets: [gpu1]":          "file_sd",
		"- gpu1\n- gpu2\n":         "file_sd",
		`[{"targets": ["a/b"]}]`:   `"a/b"`,
		"n[1-60000]\nm[1-60000]\n": "100000",
	} {
		if _, err := parseText(content); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want an error with %q", content, err, cause)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	for _, content := range peerFiles {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if addresses, err := parseText(string(content)); err == nil {
			if again, err := hostlist.ParseHosts(1, addresses...); err != nil || !slices.Equal(again, addresses) {
				t.Errorf("%q parse again to %q, %v", addresses, again, err)
			}
		}
	})
}
