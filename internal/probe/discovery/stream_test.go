package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func stream(content string) ([]string, error) {
	hosts := &hostlist.Set{DefaultPort: 9}
	err := streamGroups(newInput(strings.NewReader(content)), hosts)
	return hosts.Addresses, err
}

func agreeWithLibrary(t rapid.TB, content string) {
	t.Helper()
	want := &hostlist.Set{DefaultPort: 9}
	wantErr := parseGroups([]byte(content), want)
	got, err := stream(content)
	if (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want.Addresses) {
		t.Errorf("%s\ngot %q, %v; the library gives %q, %v", content, got, err, want.Addresses, wantErr)
	}
}

func TestStreamReadsWhatPeopleWrite(t *testing.T) {
	for _, content := range []string{
		"- labels: &id001\n    rack: a\n  targets:\n  - a:1\n- labels: *id001\n  targets:\n  - b\n",
		"- &g\n  targets: &t [a, \"b\"] # two\n- *g\n- targets: *t\n- <<: *g\n  labels: {<<: [], x: y}\n",
		"-\n  targets:\n    - !!str a\n    -\n    - b c\n      d\n  labels:\n    note: a long\n      folded line\n    none:\n",
		"- targets: ~\n  labels: null\n- targets:\n- {}\n- targets: [a,]\n...\n---\n",
		"- labels:\n    note: |\n      - targets: [x]\n\n      it's # text\n  targets:\n  - >-\n    a\n    b\n  - c\n",
		"  - {targets: [a],\n labels: {x: 'it''s, [ok]', y: \"\\\"#\\\\\"}}\n",
		`[{"Targets":["\u0061"],"labels":null},{"targets" : null}]`,
		// And what they get wrong.
		"- targets: *typo", "- targets: [a]\n  targets: [b]", "- target: [a]", "- targets: a", "- a\n- b", "targets: [a]", `{"targets": ["a"]}`, `["a"]`, `[{"targets": ["a"`, `[{"targets": ["a`,
		"- targets: [a]\n - targets: [b]", "- targets:\n  - a: b", "- targets: [[a]]", "- labels: [a]", "- labels:\n    a:\n      b: c", "[{targets: [a]}]]",
	} {
		agreeWithLibrary(t, content)
	}
}

func TestStreamReadsWhatProgramsWrite(t *testing.T) {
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
	for content, cause := range map[string]string{
		strings.Repeat("\n", maxFileSize) + "a":    "larger than the limit of 33554432 bytes",
		"a\n" + strings.Repeat("a", maxWordSize+1): "line 2: one entry",
	} {
		if _, err := parseText(content); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

// targetGroup is one element of Prometheus's file_sd format.
type targetGroup struct {
	Targets []string `json:"targets" yaml:"targets"`
	// Labels are accepted and not used.
	Labels map[string]string `json:"labels" yaml:"labels"`
}

// parseGroups is what the libraries make of a file.
func parseGroups(data []byte, hosts *hostlist.Set) error {
	groups, err := decodeGroups(data)
	if err != nil {
		return notFileSD(err)
	}
	for _, group := range groups {
		for _, target := range group.Targets {
			if err := hosts.AddList(target); err != nil {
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
