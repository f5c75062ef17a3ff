package snapshot

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Trial is what the trial command measures, to test the exporter's assumptions on real adapters. No verdict rests on it.
type Trial struct {
	Kernel string `json:"kernel" anonymize:"keep"`
	// Readings are the times of whole readings of the host. Only the first reads the files that do not change.
	Readings []time.Duration `json:"readings_ns"`
	Reads    []Reads         `json:"reads"`
	Paths    []TrialPath     `json:"paths,omitempty"`
}

// Reads sums up the reads of one kind of file.
type Reads struct {
	Of      string        `json:"of" anonymize:"keep"`
	Count   int           `json:"count"`
	Median  time.Duration `json:"median_ns"`
	Longest time.Duration `json:"longest_ns"`
}

// TrialPath is one probe to a peer, on so many queue pairs. Rates are in bytes per second.
type TrialPath struct {
	Port         host.PortID   `json:"at"`
	Queues       int           `json:"queue_pairs"`
	Ceiling      float64       `json:"ceiling,omitempty"`
	Write        float64       `json:"write,omitempty"`
	Read         float64       `json:"read,omitempty"`
	WriteLatency time.Duration `json:"write_latency_ns,omitempty"`
	ReadLatency  time.Duration `json:"read_latency_ns,omitempty"`
	Reason       probe.Reason  `json:"reason,omitempty"`
}

const (
	trialReadings = 5
	// readingPause outlasts the 10 ms for which the kernel caches a driver's counters.
	readingPause = 50 * time.Millisecond
)

// TimeReads reads the host a few times as scrapes do, and fills in how long that took.
func (t *Trial) TimeReads(ctx context.Context, files tree.Tree, allows func(device string) bool) error {
	timed := &timedTree{Tree: files, times: map[string][]time.Duration{}}
	reader := sysfs.NewReader(timed, allows)
	defer reader.Close()
	for range trialReadings {
		time.Sleep(readingPause)
		start := time.Now()
		if _, err := reader.Read(ctx, sysfs.Everything); err != nil {
			return err
		}
		t.Readings = append(t.Readings, time.Since(start))
	}
	t.Reads = timed.summary()
	return nil
}

// timedTree notes how long each read takes, by its kind of file.
type timedTree struct {
	tree.Tree
	mutex sync.Mutex
	times map[string][]time.Duration
}

func (t *timedTree) Open(name string) (tree.File, error) {
	file, err := t.Tree.Open(name)
	if err != nil {
		return nil, err
	}
	return timedFile{file, t, kindOfFile(name)}, nil
}

// kindOfFile leaves out the names of devices, interfaces and single counters.
func kindOfFile(name string) string {
	folder, file := path.Base(path.Dir(name)), path.Base(name)
	isIndex := strings.Trim(file, "0123456789") == ""
	isOfInterface := strings.HasPrefix(path.Dir(name), "host/")
	if isIndex || isOfInterface || strings.HasSuffix(folder, "counters") {
		return folder + "/*"
	}
	return file
}

func (t *timedTree) summary() (reads []Reads) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(t.times)) {
		times := slices.Sorted(slices.Values(t.times[kind]))
		reads = append(reads, Reads{Of: kind, Count: len(times), Median: times[len(times)/2], Longest: times[len(times)-1]})
	}
	return reads
}

type timedFile struct {
	tree.File
	timed *timedTree
	kind  string
}

func (f timedFile) Read(buffer []byte) ([]byte, error) {
	start := time.Now()
	data, err := f.File.Read(buffer)
	took := time.Since(start)
	f.timed.mutex.Lock()
	defer f.timed.mutex.Unlock()
	f.timed.times[f.kind] = append(f.timed.times[f.kind], took)
	return data, err
}
