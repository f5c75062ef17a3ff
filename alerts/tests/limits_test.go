package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

// These limits keep the rules readable, and let them run on any ruler. test/rulers shows that their order is free.
const (
	mostFeedingRules = 30
	deepestChain     = 3
	// mostRulesInGroup is Mimir's default limit, and longestExpression that of VictoriaMetrics.
	mostRulesInGroup  = 20
	longestExpression = 16384
)

var (
	promqlComment = regexp.MustCompile(`(?m)#.*$`)
	// Only the names of recorded series have colons.
	recordedName = regexp.MustCompile(`\b[a-z_]+:[a-z]\w*:\w+`)
	queryCall    = regexp.MustCompile(`\bquery\b`)
	action       = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	window       = regexp.MustCompile(`(?:\[|\boffset )((?:\d+(?:ms|[smhdwy]))+)`)
)

// code is all of a rule that can query: its expression without the comments, and its templates.
func code(r rulefile.Rule) string {
	parts := []string{promqlComment.ReplaceAllString(r.Expr, "")}
	for _, texts := range []map[string]string{r.Labels, r.Annotations} {
		for _, text := range texts {
			parts = append(parts, action.FindAllString(text, -1)...)
		}
	}
	return strings.Join(parts, "\n")
}

// inputs maps the name of each series or alert to the recorded series that its rules read.
func inputs(t *testing.T) map[string][]string {
	read := map[string][]string{}
	for _, r := range rules(t) {
		read[r.Name()] = append(read[r.Name()], recordedName.FindAllString(code(r), -1)...)
	}
	return read
}

// eachChain visits every way from an alert, or a series, to a series that it rests on. It fails on a loop.
func eachChain(t *testing.T, read map[string][]string, chain []string, visit func(chain []string)) {
	for _, input := range slices.Compact(slices.Sorted(slices.Values(read[chain[len(chain)-1]]))) {
		longer := append(slices.Clip(chain), input)
		if slices.Contains(chain, input) {
			t.Fatalf("a rule reads its own result: %s", strings.Join(longer, " reads "))
		}
		visit(longer)
		eachChain(t, read, longer, visit)
	}
}

func TestFewAndShallowRulesFeedTheAlerts(t *testing.T) {
	all := rules(t)
	read := inputs(t)
	feeds := map[string]bool{}
	for _, r := range all {
		if r.Alert == "" {
			continue
		}
		eachChain(t, read, []string{r.Alert}, func(chain []string) {
			feeds[chain[len(chain)-1]] = true
			if len(chain)-1 > deepestChain {
				t.Fatalf("more than %d deep: %s", deepestChain, strings.Join(chain, " reads "))
			}
		})
	}
	var feeding []string
	for _, r := range all {
		if feeds[r.Record] {
			feeding = append(feeding, r.Record)
		}
	}
	if len(feeding) == 0 || len(feeding) > mostFeedingRules {
		t.Errorf("%d recording rules feed the alerts, want 1 to %d: %s", len(feeding), mostFeedingRules, feeding)
	}
	t.Logf("%d recording rules feed the alerts", len(feeding))
}

func TestNoRuleReadsItsOwnResult(t *testing.T) {
	read := inputs(t)
	for _, r := range rules(t) {
		eachChain(t, read, []string{r.Name()}, func([]string) {})
		if strings.Contains(code(r), "ALERTS") {
			t.Errorf("%s reads the state of alerts", r.Name())
		}
	}
}

func TestEveryRulerAcceptsTheRules(t *testing.T) {
	for _, group := range rulefile.Shipped(t) {
		if len(group.Rules) > mostRulesInGroup {
			t.Errorf("%s has %d rules, want at most %d", group.Name, len(group.Rules), mostRulesInGroup)
		}
		for _, r := range group.Rules {
			if len(r.Expr) > longestExpression {
				t.Errorf("%s has %d bytes, want at most %d", r.Name(), len(r.Expr), longestExpression)
			}
			if r.KeepFiringFor != 0 {
				t.Errorf("%s has keep_firing_for, for which Debian's vmalert refuses its whole file", r.Name())
			}
		}
	}
}

// A window such as [1s] can only be meant to catch a result of the same evaluation.
func TestNoWindowIsShorterThanAnEvaluation(t *testing.T) {
	for _, r := range rules(t) {
		for _, match := range window.FindAllStringSubmatch(code(r), -1) {
			length, err := model.ParseDuration(match[1])
			harness.Must(t, err)
			if time.Duration(length) < rulefile.EvaluationInterval {
				t.Errorf("%s has a window or an offset of %s", r.Name(), length)
			}
		}
	}
}

func TestAnAnnotationRunsAtMostOneQuery(t *testing.T) {
	for _, r := range rules(t) {
		for name, text := range r.Annotations {
			actions := strings.Join(action.FindAllString(text, -1), "")
			if queries := len(queryCall.FindAllString(actions, -1)); queries > 1 {
				t.Errorf("the %s of %s runs %d queries", name, r.Alert, queries)
			}
		}
	}
}
