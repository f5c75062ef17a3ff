// Package compat holds the exporter to what each release offered and stored.
// testdata has a folder for each release, written by that release. Never edit one; add another.
package compat

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var list = flag.String("offers", "", "write what is offered now to this file, as the offers.txt of a new release")

func releases(t *testing.T) []string {
	t.Helper()
	folders, _ := filepath.Glob("testdata/*")
	if len(folders) == 0 {
		t.Fatal("no releases")
	}
	return folders
}

func TestAllThatWasReleasedIsStillOffered(t *testing.T) {
	offers := slices.Concat(commandsAndFlags(t), configKeys(), series(t), routes(t), jsonFields(), rules(t), dashboards(t))
	for _, kind := range problem.Kinds() {
		offers = append(offers, "problem "+string(kind))
	}
	if *list != "" {
		slices.Sort(offers)
		harness.Must(t, os.WriteFile(*list, []byte(strings.Join(slices.Compact(offers), "\n")+"\n"), 0o644))
	}
	for _, release := range releases(t) {
		harness.StillOffered(t, release+"/offers.txt", slices.Concat(offers, withdrawn))
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ +(-[a-z], )?--(?:\[no-\])?([a-z._-]+)(?:=("[^"]*"|[0-9][^ ]*))?`)
)

// commandsAndFlags reads the long help. A flag is listed with its short form and its default.
func commandsAndFlags(t *testing.T) (offers []string) {
	help := func(args ...string) string {
		output, err := exec.Command(harness.Binary(t), append(args, "--help-long")...).Output()
		harness.Must(t, err)
		return string(output)
	}
	for _, command := range commandLine.FindAllStringSubmatch(help(), -1) {
		if offers = append(offers, "command "+command[1]); command[1] == "help" {
			continue
		}
		for _, flag := range flagLine.FindAllStringSubmatch(help(command[1]), -1) {
			offers = append(offers, strings.TrimSpace(fmt.Sprintf("flag %s %s--%s %s", command[1], flag[1], flag[2], strings.Trim(flag[3], `"`))))
		}
	}
	return offers
}

// configKeys are those that the error for an unknown one lists.
func configKeys() (offers []string) {
	_, err := config.Parse([]byte("ports: [{unknown: 1}]"))
	_, keys, _ := strings.Cut(err.Error(), "the keys here are ")
	for key := range strings.SplitSeq(keys, ", ") {
		offers = append(offers, "config "+key)
	}
	return offers
}

// series are those of the tables, and those that the fixtures' drivers name.
// A new label changes a series, so each is listed with exactly its labels.
func series(t *testing.T) (offers []string) {
	for _, table := range collector.Tables() {
		for _, metric := range table.Metrics {
			kind := map[dto.MetricType]string{dto.MetricType_COUNTER: "counter", dto.MetricType_GAUGE: "gauge"}[metric.Type]
			offers = append(offers, fmt.Sprintf("%s %s{%s}", kind, metric.Name, strings.Join(slices.Sorted(slices.Values(metric.Labels)), ",")))
		}
	}
	for _, fixture := range []string{"gpu-node", "efa", "other-drivers"} {
		for _, sample := range harness.Start(t, "--path.sysfs="+harness.Fixture(t, fixture), "--web.disable-exporter-metrics").Scrape(t) {
			var labels []string
			for name := range sample.Metric {
				labels = append(labels, string(name))
			}
			slices.Sort(labels)
			offers = append(offers, fmt.Sprintf("served %s{%s}", sample.Metric["__name__"], strings.Join(labels[1:], ",")))
		}
	}
	return offers
}

func routes(t *testing.T) (offers []string) {
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "qdr-node"))
	for _, route := range []string{"/", "/metrics", "/status", "/api/v1/status", "/-/healthy", "/-/ready"} {
		if _, err := harness.Get(exporter.URL(route)); err == nil {
			offers = append(offers, "route "+route)
		}
	}
	return offers
}

func jsonFields() []string {
	return slices.Concat(
		harness.JSONFields[report.Host]("json check"), harness.JSONFields[report.Fleet]("json hosts"),
		harness.JSONFields[report.PeerCheck]("json probe"), harness.JSONFields[listing.Listing]("json fabric"),
		harness.JSONFields[report.Rack]("json probe hosts"), harness.JSONFields[capacity.Report]("json capacity"))
}

func eachFile(t *testing.T, pattern string, use func(content []byte) error) {
	paths, _ := filepath.Glob(filepath.Join(harness.Root(t), pattern))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		harness.Must(t, errors.Join(err, use(content)))
	}
}

func rules(t *testing.T) (offers []string) {
	eachFile(t, "alerts/*.yml", func(content []byte) error {
		var file struct {
			Groups []struct {
				Rules []struct{ Alert, Record string }
			}
		}
		err := yaml.Unmarshal(content, &file)
		for _, group := range file.Groups {
			for _, rule := range group.Rules {
				offers = append(offers, "rule "+rule.Alert+rule.Record)
			}
		}
		return err
	})
	return offers
}

func dashboards(t *testing.T) (offers []string) {
	eachFile(t, "dashboards/*.json", func(content []byte) error {
		var dashboard struct{ UID string }
		err := json.Unmarshal(content, &dashboard)
		offers = append(offers, "dashboard "+dashboard.UID)
		return err
	})
	return offers
}
