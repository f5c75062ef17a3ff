package manual

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

//go:generate go test -count=1 -run TestTheGeneratedListsAreCurrent . -update

var update = flag.Bool("update", false, "rewrite the manual's generated lists")

// generatedList is the part of a page between two marks. The first names the list.
var generatedList = regexp.MustCompile(`(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)`)

func TestTheGeneratedListsAreCurrent(t *testing.T) {
	unplaced := map[string]string{
		"problems": problemList(), "alerts": alertList(t), "flags": flagList(t), "metrics": metricList(),
	}
	for page, text := range pages(t) {
		want := generatedList.ReplaceAllStringFunc(text, func(marked string) string {
			match := generatedList.FindStringSubmatch(marked)
			list, known := unplaced[match[2]]
			if !known {
				t.Errorf("%s has a list of %s, which is unknown or on another page too", page, match[2])
			}
			delete(unplaced, match[2])
			return match[1] + "\n" + strings.TrimSpace(list) + "\n\n" + match[3]
		})
		if want != text && *update {
			harness.Must(t, os.WriteFile(page, []byte(want), 0o644))
		} else if diff := gocmp.Diff(text, want); diff != "" {
			t.Errorf("%s is out of date; run make generate:\n%s", page, diff)
		}
	}
	for name := range unplaced {
		t.Errorf("no page lists the %s", name)
	}
}

func runbookLink(text, alert string) string {
	return fmt.Sprintf("[%s](../runbook.md#%s)", text, strings.ToLower(alert))
}

func problemList() string {
	list := "| Problem | Usually | Seen by | When |\n|---|---|---|---|\n"
	for row := range problem.Definitions() {
		seenBy := "both"
		if row.FabricAlert == "" {
			seenBy = "host"
		} else if row.Alert == "" {
			seenBy = "sweep"
		}
		name := runbookLink("`"+string(row.Kind)+"`", cmp.Or(row.Alert, row.FabricAlert))
		list += fmt.Sprintf("| %s | %s | %s | %s |\n", name, row.Severity, seenBy, row.When)
	}
	return list
}

// alertList has one row for each name, which several rules may share.
func alertList(t *testing.T) string {
	severities, waits := map[string][]string{}, map[string][]string{}
	var names []string
	for _, rule := range rulefile.Rules(rulefile.Shipped(t)) {
		if rule.Alert == "" {
			continue
		}
		names = appendNew(names, rule.Alert)
		severities[rule.Alert] = appendNew(severities[rule.Alert], severityOf(rule))
		waits[rule.Alert] = appendNew(waits[rule.Alert], rule.For.String())
	}
	slices.Sort(names)
	list := "| Alert | Severity | Wait |\n|---|---|---|\n"
	for _, name := range names {
		list += fmt.Sprintf("| %s | %s | %s |\n",
			runbookLink(name, name), strings.Join(severities[name], ", "), strings.Join(waits[name], ", "))
	}
	return list
}

// severityOf gives a rule that sets no severity of its own those of its problem. The problem's text says if a warning can
// become critical.
func severityOf(rule rulefile.Rule) string {
	if severity, set := rule.Labels["severity"]; set {
		return severity
	}
	for row := range problem.Definitions() {
		switch {
		case rule.Alert != row.Alert && rule.Alert != row.FabricAlert:
		case row.Severity == problem.Warning && strings.Contains(row.When, "critical"):
			return "warning, critical"
		default:
			return string(row.Severity)
		}
	}
	return "either"
}

func appendNew(values []string, value string) []string {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}

// flagList groups the flags by the commands that take them, so that each is listed once.
func flagList(t *testing.T) string {
	var items []string
	takenBy := map[string][]string{}
	for _, command := range commands {
		for _, flag := range flagsOf(t, command) {
			if slices.Contains([]string{"help", "help-long", "version"}, flag.name) {
				continue
			}
			item := fmt.Sprintf("- `%s`: %s\n", flag.usage, strings.ReplaceAll(flag.help, "_*", `\_\*`))
			items = appendNew(items, item)
			takenBy[item] = append(takenBy[item], command)
		}
	}
	headings := []string{"Every command"}
	sections := map[string]string{}
	for _, item := range items {
		heading := "For " + strings.Join(takenBy[item], ", ")
		if len(takenBy[item]) == len(commands) {
			heading = headings[0]
		}
		headings = appendNew(headings, heading)
		sections[heading] += item
	}
	var list strings.Builder
	for _, heading := range headings {
		fmt.Fprintf(&list, "### %s\n\n%s\n", heading, sections[heading])
	}
	return list.String()
}

func metricList() string {
	var list strings.Builder
	helps := map[string]string{}
	for _, table := range collector.Tables() {
		fmt.Fprintf(&list, "\n## %s\n\n| Metric | Labels | Meaning |\n|---|---|---|\n", table.Title)
		for _, metric := range table.Metrics {
			helps[metric.Name] = metric.Help
			meaning := strings.ReplaceAll(metric.Help, "|", `\|`)
			ofHost := strings.Replace(metric.Name, "ib_fabric_", "ib_", 1)
			repeatsHost := ofHost != metric.Name && helps[ofHost] == metric.Help
			if repeatsHost {
				meaning = "As `" + ofHost + "`."
			}
			fmt.Fprintf(&list, "| `%s` | %s | %s |\n", metric.Name, strings.Join(metric.Labels, ", "), meaning)
		}
	}
	return list.String()
}
