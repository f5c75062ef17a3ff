package synthetic

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// ScrapeInterval is the time between samples, and between evaluations of the rules.
const ScrapeInterval = 30 * time.Second

// Prometheus is a running server that scrapes nothing.
type Prometheus struct {
	*harness.Process
	API    v1.API
	t      testing.TB
	config string
}

// StartPrometheus has no rules yet.
func StartPrometheus(t testing.TB) *Prometheus {
	t.Helper()
	address, config := harness.FreeAddress(t), filepath.Join(t.TempDir(), "prometheus.yml")
	harness.Must(t, os.WriteFile(config, nil, 0o644))
	process := harness.StartCommand(t, exec.Command(harness.Tool(t, "prometheus", "prometheus"), "--config.file="+config,
		"--web.listen-address="+address, "--storage.tsdb.path="+t.TempDir(), "--web.enable-remote-write-receiver", "--web.enable-lifecycle"))
	process.Address = address
	process.AwaitHTTP(t, "/-/ready")
	client, err := api.NewClient(api.Config{Address: process.URL("")})
	harness.Must(t, err)
	return &Prometheus{process, v1.NewAPI(client), t, config}
}

// LoadRules replaces the rules with those of some files.
func (p *Prometheus) LoadRules(files ...string) {
	p.t.Helper()
	config := fmt.Sprintf("global: {evaluation_interval: %s}\nrule_files: [%s]\n", ScrapeInterval, strings.Join(files, ", "))
	harness.Must(p.t, os.WriteFile(p.config, []byte(config), 0o644))
	p.post("/-/reload", nil)
}

func (p *Prometheus) post(path string, body []byte) {
	p.t.Helper()
	response, err := http.Post(p.URL(path), "application/x-protobuf", bytes.NewReader(body))
	harness.Must(p.t, err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		p.t.Fatalf("%s: %s: %s", path, response.Status, answer)
	}
}

// Write stores a sample of each series every ScrapeInterval, and marks where one ends as a
// scrape would. Prometheus takes samples of the future, but none an hour older than its newest.
func (p *Prometheus) Write(all iter.Seq[Series], from, to time.Time) (count int) {
	p.t.Helper()
	var request []byte
	for s := range all {
		if count, request = count+1, appendField(request, 1, encodeSeries(s, from, to)); len(request) > 1<<20 {
			p.post("/api/v1/write", snappyLiteral(request))
			request = request[:0]
		}
	}
	if len(request) > 0 {
		p.post("/api/v1/write", snappyLiteral(request))
	}
	return count
}

// encodeSeries is the TimeSeries message of the remote write protocol.
func encodeSeries(s Series, from, to time.Time) (message []byte) {
	const staleMarker = 0x7ff0000000000002
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		if value := s.Labels[name]; value != "" {
			message = appendField(message, 1, appendField(appendField(nil, 1, []byte(name)), 2, []byte(value)))
		}
	}
	var sample []byte
	for t, live := from, false; !t.After(to); t = t.Add(max(s.every, ScrapeInterval)) {
		value, wasLive := s.Value(t), live
		bits := math.Float64bits(value)
		if live = !math.IsNaN(value); !live {
			bits = staleMarker
		}
		if live || wasLive {
			sample = binary.LittleEndian.AppendUint64(append(sample[:0], 1<<3|1), bits)
			sample = binary.AppendUvarint(append(sample, 2<<3), uint64(t.UnixMilli()))
			message = appendField(message, 2, sample)
		}
	}
	return message
}

func appendField(message []byte, number byte, content []byte) []byte {
	return append(binary.AppendUvarint(append(message, number<<3|2), uint64(len(content))), content...)
}

// snappyLiteral is a Snappy block that compresses nothing.
func snappyLiteral(content []byte) []byte {
	block := append(binary.AppendUvarint(nil, uint64(len(content))), 63<<2)
	return append(binary.LittleEndian.AppendUint32(block, uint32(len(content)-1)), content...)
}
