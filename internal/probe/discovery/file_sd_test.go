package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func agreeWithLibrary(t rapid.TB, content string) {
	t.Helper()
	want := hostlist.NewSet(9)
	wantErr := parseGroups([]byte(content), want)
	got, err := parseText(content)
	if (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want.Addresses()) {
		t.Errorf("%s\ngot %q, %v; the library gives %q, %v", content, got, err, want.Addresses(), wantErr)
	}
}

func TestFileSDAsWhatPeopleWrite(t *testing.T) {
	for _, content := range []string{
		"- labels: &id001\n    rack: a\n  targets:\n  - a:1\n- labels: *id001\n  targets:\n  - b\n",
		"- &g\n  targets: &t [a, \"b\"] # two\n- *g\n- targets: *t\n- <<: *g\n  labels: {<<: [], x: y}\n",
		"-\n  targets:\n    - !!str a\n    -\n    - b c\n      d\n  labels:\n    note: a long\n      folded line\n    none:\n",
		"- targets: ~\n  labels: null\n- targets:\n- {}\n- targets: [a,]\n...\n---\n",
		"- labels:\n    note: |\n      - targets: [x]\n\n      it's # text\n  targets:\n  - >-\n    a\n    b\n  - c\n",
		"  - {targets: [a],\n labels: {x: 'it''s, [ok]', y: \"\\\"#\\\\\"}}\n",
		`[{"Targets":["\u0061"],"labels":null},{"targets" : null}]`,
		"- labels: {host: &h a}\n  targets: [*h, *h]\n",
		// And what they get wrong.
		"- targets: *typo", "- targets: [a]\n  targets: [b]", "- target: [a]", "- targets: a", "- a\n- b", "targets: [a]", `{"targets": ["a"]}`, `["a"]`, `[{"targets": ["a"`, `[{"targets": ["a`,
		"- targets: [a]\n - targets: [b]", "- targets:\n  - a: b", "- targets: [[a]]", "- labels: [a]", `[{"labels": {"a": {}}}]`, `[{"targets": [["a"]]}]`, "[{targets: [a]}]]",
	} {
		agreeWithLibrary(t, content)
	}
}

func TestFileSDAsWhatProgramsWrite(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) targetGroup {
			return targetGroup{
				Targets: rapid.SliceOfN(rapid.StringMatching(`gpu\d{1,3}(:80)?|n\[1-3,7\]|\[::1\]:80|192\.0\.2\.1`), 0, 4).Draw(t, "targets"),
				Labels:  rapid.MapOfN(rapid.StringMatching(`[a-z_]{1,8}`), rapid.StringMatching(`([!-~é][ -~\né]{0,100})?`), 0, 3).Draw(t, "labels"),
			}
		}), 0, 4).Draw(t, "groups")
		compact, _ := json.Marshal(groups)
		indented, _ := json.MarshalIndent(groups, "", "\t")
		block, _ := yaml.Marshal(groups)
		for _, content := range [][]byte{compact, indented, block} {
			agreeWithLibrary(t, string(content))
		}
	})
}

func TestLimitsOfAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peers")
	for content, cause := range map[string]string{
		strings.Repeat("\n", maxFileSize) + "a":                     "larger than the limit of 33554432 bytes",
		"- targets: [a]" + strings.Repeat("\n", text.MaxYAMLSize):   "larger than the limit of 2 MiB for YAML",
		`[{"targets": ["a"` + strings.Repeat(" ", text.MaxYAMLSize): "unexpected end of JSON input",
		strings.Repeat("- {}\n", text.MaxYAMLItems):                 "limit of 200000 keys and items",
	} {
		harness.SetFile(t, path, content)
		if _, err := readFile(path, 9); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestTenThousandPeersWithLabelsFitInYAML(t *testing.T) {
	const group = `- targets:
    - gpu%05d.cluster.example.org:19316
  labels:
    datacenter: eu-north-1
    cluster: training-a
    rack: rack-%04d
    role: compute
    model: hgx-h100
`
	var file strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&file, group, i, i/8)
	}
	if got, err := parseText(file.String()); err != nil || len(got) != 10_000 {
		t.Errorf("got %d peers, %v", len(got), err)
	}
}

func TestAliasesAreNotExpanded(t *testing.T) {
	file := "- &g0 {targets: [a], <<: *g0}\n"
	for i := range 60 {
		file += fmt.Sprintf("- &g%d {<<: [*g%d, *g%[2]d]}\n", i+1, i)
	}
	if got, err := parseText(file); err != nil || !slices.Equal(got, []string{"a:9"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// targetGroup is one element of Prometheus's file_sd format.
type targetGroup struct {
	Targets []string `json:"targets" yaml:"targets"`
	// Labels are accepted and not used.
	Labels map[string]string `json:"labels" yaml:"labels"`
}

// parseGroups decodes a file into structs, as Prometheus does.
func parseGroups(data []byte, hosts *hostlist.Set) error {
	groups, err := decodeGroups(data)
	if err != nil {
		return err
	}
	for _, group := range groups {
		for _, target := range group.Targets {
			if err := hosts.Add(target); err != nil {
				return err
			}
		}
	}
	return nil
}

// decodeGroups refuses unknown keys, as Prometheus does: a misspelt "targets"
// would otherwise empty the list.
func decodeGroups(data []byte) ([]targetGroup, error) {
	var groups []targetGroup
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&groups)
		return groups, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		var document []targetGroup
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return groups, nil
		} else if err != nil {
			return nil, err
		}
		groups = append(groups, document...)
	}
}
