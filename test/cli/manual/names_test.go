package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// wantKnown fails for each name that matches none of the known ones. In the manual, * and NAME stand for any text.
func wantKnown(t *testing.T, page string, names, known []string) {
	t.Helper()
	for _, name := range names {
		pattern := regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", "NAME", ".*").Replace(regexp.QuoteMeta(name)) + "$")
		if !slices.ContainsFunc(known, pattern.MatchString) {
			t.Errorf("%s names %s, which does not exist", page, name)
		}
	}
}

func captures(expression, text string) (found []string) {
	for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func readAll(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(harness.Root(t), pattern))
	harness.Must(t, err)
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		harness.Must(t, err)
		all = append(all, content...)
	}
	return string(all)
}

const flagName = `(?:^|[\s"'{&` + "`" + `])--([a-z][\w.*-]*[\w*])`

// othersFlags are those of other programs that the manual names without their command.
var othersFlags = []string{
	"no-collector.infiniband",                                                                    // node_exporter
	"storage.tsdb.retention.time", "query.max-samples", "max-block-duration", "alertmanager.url", // Prometheus
	"device", "ulimit", "set", "set-file", // containers
}

func TestEveryFlagThatIsNamedExists(t *testing.T) {
	byCommand := map[string][]string{}
	all := slices.Concat(othersFlags, captures(`(?m)^  --([a-z-]+)`, readAll(t, "deploy/systemd/setup")))
	for _, command := range commands {
		byCommand[command] = flagNamesOf(t, command)
		all = append(all, byCommand[command]...)
	}
	// A command line runs to the end of its line or its backquotes, or to a pipe or a nested command.
	commandLine := regexp.MustCompile("(?:ib_exporter (?:((?:drain )?[a-z]+) )?|ARGS=\")([^`\n|(]*)")
	for page, text := range pages(t) {
		text = strings.ReplaceAll(text, "\\\n", "")
		for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
			if known, isCommand := byCommand[match[1]]; isCommand {
				wantKnown(t, page+", for "+match[1]+",", captures(flagName, match[2]), known)
			} else if strings.HasPrefix(match[2], "--") && match[1] == "" {
				wantKnown(t, page+", for the exporter,", captures(flagName, match[2]), byCommand["serve"])
			}
		}
		for _, code := range captures("`([^`\n]+)`", codeBlock.ReplaceAllString(text, "")) {
			if strings.HasPrefix(code, "--") || byCommand[strings.Fields(code)[0]] != nil {
				wantKnown(t, page, captures(flagName, code), all)
			}
		}
	}
}

// notMetrics are the programs, modules, users and files whose names begin as our metrics' do.
var notMetrics = []string{"ib_exporter", "ib_umad", "ib_uverbs", "ib_write_bw", "ib_read_bw", "ib_write_lat", "ib_read_lat"}

func TestEveryMetricThatIsNamedExists(t *testing.T) {
	known := slices.Concat(notMetrics, captures(`(?m)^(ib_\w+)`, readAll(t, "fixtures/*.prom")))
	for _, table := range collector.Tables() {
		for _, metric := range table.Metrics {
			known = append(known, metric.Name)
		}
	}
	recorded := captures(`record: (\S+)`, readAll(t, "alerts/*.yml"))
	for page, text := range pages(t) {
		wantKnown(t, page, captures(`(?:^|[^\w:^])(ib_[\w*]+)`, text), known)
		wantKnown(t, page, captures(`\b([a-z]+:ib_\w+:\w+)`, text), recorded)
	}
}

func TestEveryAlertThatIsNamedExists(t *testing.T) {
	known := captures(`alert: (\w+)`, readAll(t, "alerts/*.yml"))
	for page, text := range pages(t) {
		wantKnown(t, page, captures(`\b(IB[A-Z]\w*[a-z]\w*)`, text), known)
	}
	// In Alertmanager's config, a name that ends in ".+" is a pattern.
	config := strings.ReplaceAll(readAll(t, "alerts/alertmanager/*.yml"), ".+", "*")
	wantKnown(t, "Alertmanager's config", captures(`\b(IB[A-Z][\w*]+)`, config), known)
}
