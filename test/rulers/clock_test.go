package rulers

import (
	"regexp"
	"slices"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

// clocks says whose time the value of an expression is made from.
type clocks struct{ node, ruler bool }

var (
	nodeTimestamp  = regexp.MustCompile(`^ib_\w+_timestamp_seconds$`)
	rulerTimestamp = regexp.MustCompile(`:timestamp_seconds$`)
)

// clocksOf follows values through an expression, and calls mixed where both clocks meet in one.
func clocksOf(node parser.Node, mixed func(parser.Node)) (all clocks) {
	var operands []clocks
	for _, child := range parser.Children(node) {
		operand := clocksOf(child, mixed)
		operands = append(operands, operand)
		all = clocks{all.node || operand.node, all.ruler || operand.ruler}
	}
	switch node := node.(type) {
	case *parser.VectorSelector:
		return clocks{nodeTimestamp.MatchString(node.Name), rulerTimestamp.MatchString(node.Name)}
	case *parser.Call:
		if node.Func.Name == "time" || node.Func.Name == "timestamp" {
			return clocks{ruler: true}
		}
		if slices.Contains([]string{"changes", "count_over_time", "present_over_time"}, node.Func.Name) {
			return clocks{}
		}
	case *parser.AggregateExpr:
		if node.Op == parser.GROUP || node.Op == parser.COUNT || node.Op == parser.COUNT_VALUES {
			return clocks{}
		}
	case *parser.BinaryExpr:
		if node.Op == parser.LAND || node.Op == parser.LUNLESS {
			return operands[0]
		}
		if node.Op != parser.LOR && all.node && all.ruler {
			mixed(node)
		}
	}
	return all
}

func mixesOf(t *testing.T, expression string) (mixes []string) {
	parsed, err := promqlParser.ParseExpr(expression)
	harness.Must(t, err)
	clocksOf(parsed, func(node parser.Node) { mixes = append(mixes, node.String()) })
	return mixes
}

func TestNoRuleTrustsANodesClock(t *testing.T) {
	if len(mixesOf(t, `time() - max(ib_problem_since_timestamp_seconds and up)`)) != 1 {
		t.Fatal("an age by two clocks is not found")
	}
	for _, rule := range rulefile.Rules(rulefile.Shipped(t)) {
		for _, mix := range mixesOf(t, rule.Expr) {
			t.Errorf("%s compares a node's clock with the ruler's: %s", rule.Name(), mix)
		}
	}
}
