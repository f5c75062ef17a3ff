//go:build stack

// Package stack tests the shipped rules, Alertmanager config and dashboards
// against the real programs, which all listen on loopback. It uses whichever
// prometheus and promtool come first in PATH.
package stack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// prometheus is a running server.
type prometheus struct {
	*harness.Process
	api v1.API
}

// startPrometheus serves the blocks in storage, of any age, with a config that may be empty.
func startPrometheus(t *testing.T, storage, config string, flags ...string) *prometheus {
	t.Helper()
	address := harness.FreeAddress(t)
	process := harness.StartCommand(t, exec.Command(harness.Tool(t, "prometheus", "prometheus"), append(flags,
		"--config.file="+writeFile(t, "prometheus.yml", config),
		"--web.listen-address="+address,
		"--storage.tsdb.path="+storage,
		"--storage.tsdb.retention.time=100y",
	)...))
	process.Address = address
	process.AwaitHTTP(t, "/-/ready")
	return queryClient(t, process)
}

func queryClient(t *testing.T, process *harness.Process) *prometheus {
	t.Helper()
	client, err := api.NewClient(api.Config{Address: process.URL("")})
	harness.Must(t, err)
	return &prometheus{process, v1.NewAPI(client)}
}

// query evaluates an expression that gives a vector.
func (p *prometheus) query(t *testing.T, expression string, at time.Time) model.Vector {
	t.Helper()
	result, _, _, err := p.api.Query(t.Context(), expression, at)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	vector, ok := result.(model.Vector)
	if !ok {
		t.Fatalf("%s gives a %s, want a vector", expression, result.Type())
	}
	return vector
}

// backfill adds samples to the storage of a server that is not running. Each
// line is `name{labels} value unix-seconds`, and a series's lines are in order of time.
func backfill(t *testing.T, storage, samples string) {
	t.Helper()
	// promtool reads its whole input once per block, so blocks should be long.
	promtool(t, "tsdb", "create-blocks-from", "--quiet", "--max-block-duration=2000h", "openmetrics",
		writeFile(t, "samples.om", samples+"# EOF\n"), storage)
}

// backfillRules evaluates recording rules over what storage holds and adds the
// results. A rule does not see the results of the same call, so a chain of
// rules takes one call per link.
func backfillRules(t *testing.T, storage string, from, to time.Time, files ...string) {
	t.Helper()
	server := startPrometheus(t, storage, "")
	blocks := t.TempDir()
	// A block is one query, and a query gives at most 11,000 points: 183 hours of a rule that runs each minute.
	promtool(t, append([]string{
		"tsdb", "create-blocks-from", "--quiet", "--max-block-duration=162h", "rules", "--url=" + server.URL(""),
		fmt.Sprint("--start=", from.Unix()), fmt.Sprint("--end=", to.Unix()), "--output-dir=" + blocks,
	}, files...)...)
	server.Stop(syscall.SIGTERM)
	harness.Must(t, os.CopyFS(storage, os.DirFS(blocks)))
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.Command(harness.Tool(t, "promtool", "prometheus"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

// shipped lists the repository's files that match a pattern such as "alerts/*.yml".
func shipped(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(harness.Root(t), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(content)
}

// writeFile makes a file in a new temporary directory and returns its path.
func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}
