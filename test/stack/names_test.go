//go:build stack

package stack

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// A misspelt name is no error in PromQL: it matches nothing, and behind `or`,
// `unless` or `by` the query even gives data. So names are checked one by one.

var (
	selectorPattern = regexp.MustCompile(`\b((?:[a-z]+:)?ib_[a-z0-9_:]+|ALERTS|up)\b(\{[^}]*\})?`)
	matcherPattern  = regexp.MustCompile(`(\w+) *[=!][=~]? *["'%]`)
	groupingPattern = regexp.MustCompile(`\b(?:by|without|on|ignoring|group_left|group_right) *\(([^)]*)\)`)
	// No target here has the labels that Kubernetes changes with a pod. alerts/tests checks their list.
	podLabelPattern = regexp.MustCompile(`pod|^controller_revision_hash$`)
	namePattern     = regexp.MustCompile(`\w+`)
)

// recordedEarlier holds for the series that only the rules of an earlier release have recorded.
func recordedEarlier(name string) bool {
	return name == "port:ib_diskless_rate_bytes_per_second:max1h" || name == "instance:ib_diskless_devices:max1h"
}

// labelsOf lists the labels of all series that ever matched a selector.
func (p *prometheus) labelsOf(t *testing.T, selector string) model.LabelNames {
	t.Helper()
	labels, _, _, err := p.api.LabelNames(t.Context(), []string{selector}, time.Time{}, time.Time{})
	if err != nil {
		t.Fatalf("%s: %v", selector, err)
	}
	return labels
}

// checkNames wants each selector of an expression to match a series, and each
// label that it mentions to be on one of its metrics or made by the expression.
func (p *prometheus) checkNames(t *testing.T, expression string) (err error) {
	t.Helper()
	var known model.LabelNames
	for _, selector := range selectorPattern.FindAllStringSubmatch(expression, -1) {
		if recordedEarlier(selector[1]) {
			continue
		}
		labels := p.labelsOf(t, selector[1])
		known = append(known, labels...)
		if len(p.labelsOf(t, selector[0])) == 0 {
			err = errors.Join(err, fmt.Errorf("no series matches %s", selector[0]))
		}
		for _, matcher := range matcherPattern.FindAllStringSubmatch(selector[2], -1) {
			if !slices.Contains(labels, model.LabelName(matcher[1])) {
				err = errors.Join(err, fmt.Errorf("%s has no label %s", selector[1], matcher[1]))
			}
		}
	}
	for _, grouping := range groupingPattern.FindAllStringSubmatch(expression, -1) {
		for _, label := range namePattern.FindAllString(grouping[1], -1) {
			if !slices.Contains(known, model.LabelName(label)) && !podLabelPattern.MatchString(label) && !strings.Contains(expression, `"`+label+`"`) {
				err = errors.Join(err, fmt.Errorf("none of its metrics has the label %s", label))
			}
		}
	}
	return err
}

// checkTemplateNames wants each metric that an annotation queries to exist.
func (p *prometheus) checkTemplateNames(t *testing.T, template string) (err error) {
	t.Helper()
	for _, selector := range selectorPattern.FindAllStringSubmatch(template, -1) {
		if name := selector[1]; name != "ib_exporter" && !recordedEarlier(name) && len(p.labelsOf(t, name)) == 0 {
			err = errors.Join(err, fmt.Errorf("no series is named %s", name))
		}
	}
	return err
}

func checkThatWrongNamesAreFound(t *testing.T, p *prometheus) {
	t.Helper()
	for _, expression := range []string{
		`ib_state_id unless ib_port_ignore`,
		`ib_state_id or ib_problem{problem="link_dwon"}`,
		`ib_state_id{rail!="x"}`,
		`sum by (nod) (ib_node_info)`,
	} {
		if p.checkNames(t, expression) == nil {
			t.Errorf("%s passed the check of names", expression)
		}
	}
}
