package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

const examplePath = "../../config.example.yml"

var patternsAsText = cmp.Transformer("text", func(p *pattern.Pattern) string { return strings.ToLower(fmt.Sprint(p)) })

func TestExample(t *testing.T) {
	rules, err := Load(examplePath)
	harness.Must(t, err)
	if len(rules) != 3 {
		t.Fatalf("%d rules", len(rules))
	}
	compute := rules[1]
	limits := probe.Limits{MinBandwidth: 45e9, MaxWriteLatency: 10 * time.Microsecond, MaxReadLatency: 20 * time.Microsecond}
	if compute.RateGbps != 400 || compute.Count != 4 || compute.Network != "compute" || compute.Limits != limits {
		t.Errorf("the second rule is %+v", compute)
	}
	if !compute.Device.Matches("mlx5_1") || compute.Device.Matches("mlx5_10") || !compute.Host.Matches("GPU001") {
		t.Errorf("%s and %s must match whole names in any letter case", compute.Device, compute.Host)
	}
	if rules[0].Probes != probe.ModeLatency || rules[0].Severity != problem.Warning || rules[0].IgnoreProblems[0] != problem.PCIeDegraded || !rules[2].Ignore {
		t.Errorf("the others are %+v and %+v", rules[0], rules[2])
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean, err := os.ReadFile(examplePath)
	harness.Must(t, err)
	want, err := Parse(clean)
	harness.Must(t, err)
	recased := strings.NewReplacer("ports:", "Ports:", "rate_gbps", "RATE_GBPS", "probes: latency", "probes: Latency", "severity: warning", "Severity: WARNING", "true", "Yes")
	for name, text := range map[string]string{
		"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(string(clean), "\n", "\r\n"),
		"letter case":     recased.Replace(string(clean)),
		"document marker": string(clean) + "\n\n---\n",
	} {
		path := filepath.Join(t.TempDir(), "config.yml")
		harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
		got, err := Load(path)
		if diff := cmp.Diff(want, got, patternsAsText); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	for _, empty := range []string{"", "\n", "# Nothing yet.\n", "---\n", "ports:\n", "ports: []\n"} {
		if rules, err := Parse([]byte(empty)); err != nil || len(rules) != 0 {
			t.Errorf("%q gave %v, %v", empty, rules, err)
		}
	}
}

func TestMergeKeys(t *testing.T) {
	rules, err := Parse([]byte("ports:\n- &fast {device: a, rate_gbps: 400, probes: off}\n- <<: *fast\n  device: b\n"))
	harness.Must(t, err)
	if second := rules[1]; second.RateGbps != 400 || second.Probes != probe.ModeOff || !second.Device.Matches("b") {
		t.Errorf("got %+v", second)
	}
	rules, err = Parse([]byte("ports:\n- &a {device: a, rate_gbps: 400}\n- &b {rate_gbps: 200, count: 2}\n- {<<: [*a, *b], device: c}\n"))
	harness.Must(t, err)
	if third := rules[2]; third.RateGbps != 400 || third.Count != 2 || !third.Device.Matches("c") {
		t.Errorf("got %+v", third)
	}
}

func TestErrorsNameLineAndKey(t *testing.T) {
	for line, want := range map[string]string{
		"rate: 400":         `line 3: unknown key "rate"`,
		"rate_gbps: fast":   "line 3: rate_gbps: want a number",
		"rate_gbps: 0":      "line 3: rate_gbps: want a number",
		"rate_gbps: .nan":   "line 3: rate_gbps: want a number",
		"rate_gbps:":        "line 3: rate_gbps: has no value",
		"ber_warning: 1e12": "line 3: ber_warning: want errors per bit",
		"ber_warning: 1e-9\n  ber_critical: 1E-12": "line 2: ber_warning: it is above ber_critical",
		"count: 1.5":                            "line 3: count: want a whole number",
		"host: (":                               "line 3: host: error parsing regexp",
		"host: a)|(b":                           "line 3: host: error parsing regexp",
		"port: [12]":                            "line 3: port: want a single value; put it in quotes",
		"Device: again":                         "line 3: device: set twice",
		"max_read_latency: 20":                  "line 3: max_read_latency: want a time above 0 with its unit",
		"probes: some":                          "line 3: probes: want one of",
		"ignore: maybe":                         "line 3: ignore: want true or false",
		"ignore_problems: [link_slow]":          "line 3: ignore_problems: want one of",
		`rail: "a\tb"`:                          "line 3: rail: want up to",
		"rail: a\n---\nports: []":               "line 4: a second YAML document",
		"rail: a\n- plain":                      `line 4: want "key: value"`,
		"rail: a\n- &loop {<<: *loop}":          "line 4: past the limit",
		"rail: a\n- &loop {<<: [*loop, *loop]}": "line 4: past the limit",
		"host: '*gpu'":                          `".*" stands for any text`,
		"rail: a\nextra: 1":                     `line 4: unknown key "extra"`,
		"rail: a\n  - misplaced: indent":        "line ",
	} {
		if _, err := Parse([]byte("ports:\n- device: x\n  " + line + "\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", line, err, want)
		}
	}
}

func TestBadReloadKeepsTheRules(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yml")
	harness.SetFile(t, path, "ports: [{rate_gbps: 400}]")
	file, err := Open(path, log.NewNopLogger())
	harness.Must(t, err)
	loaded := file.Status().LastSuccess
	for _, bad := range []string{
		"ports: [{rate_gbps: 200}, {oops: 1}]", strings.Repeat("#", maxBytes), "", "\ufeff\r\n", "# Managed by Ansible.\n",
		"---\n", "---\n...\n", "{}", "null", "ports:", "Ports: ~\r\n", "ports:\n# - {rate_gbps: 400}\n", "ports:\n  -\n",
	} {
		harness.SetFile(t, path, bad)
		if err := file.Reload(); err == nil || file.Rules()[0].RateGbps != 400 || file.Status() != (ReloadStatus{LastSuccess: loaded}) {
			t.Errorf("got %v, rules %+v, status %+v", err, file.Rules(), file.Status())
		}
	}
	for _, accepted := range []string{"ports: []", "# With no rule in force, nothing is lost."} {
		harness.SetFile(t, path, accepted)
		if err := file.Reload(); err != nil || len(file.Rules()) != 0 {
			t.Errorf("%q gave %v and the rules %+v", accepted, err, file.Rules())
		}
	}
}

func TestAnyRuleReadsBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		device := rapid.StringMatching(`[ -~]{1,20}`).Draw(t, "device")
		gbps, count := rapid.Float64Range(0.001, maxGbps).Draw(t, "gbps"), rapid.IntRange(1, 1000).Draw(t, "count")
		rules, err := Parse(fmt.Appendf(nil, "ports:\n- {device: %q, rate_gbps: %g, count: %d}", regexp.QuoteMeta(device), gbps, count))
		if err != nil {
			t.Fatal(err)
		}
		if rule := rules[0]; !rule.Device.Matches(device) || rule.Device.Matches(device+"0") || rule.RateGbps != gbps || rule.Count != count {
			t.Fatalf("got %+v", rule)
		}
	})
}

func FuzzParse(f *testing.F) {
	example, _ := os.ReadFile(examplePath)
	f.Add(example)
	f.Add([]byte("ports:\n- &a {device: a}\n- <<: *a\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		rules, _ := Parse(data)
		for _, rule := range rules {
			if rule.Line < 1 || !(rule.RateGbps >= 0 && rule.RateGbps <= maxGbps) || rule.Count < 0 {
				t.Errorf("accepted %+v", rule)
			}
		}
	})
}
