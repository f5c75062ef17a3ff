package sysfs

import (
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// spy counts what is done to a tree, and can hold reads up.
type spy struct {
	tree.Tree

	mu           sync.Mutex
	opens, reads map[string]int
	order        []string
	stillOpen    int
	// hold runs before each read, outside the lock.
	hold func(name string)
	// failure is the error of every read, if it is not nil.
	failure error
}

func spyOn(t *testing.T, location string) (*spy, *Reader) {
	t.Helper()
	files, err := tree.Open(location, tree.Options{})
	harness.Must(t, err)
	s := &spy{Tree: files, opens: map[string]int{}, reads: map[string]int{}, hold: func(string) {}}
	reader := NewReader(s, func(device string) bool { return device != "hidden" })
	t.Cleanup(reader.Close)
	return s, reader
}

func (s *spy) Open(name string) (tree.File, error) {
	file, err := s.Tree.Open(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opens[name]++; err != nil {
		return nil, err
	}
	s.stillOpen++
	return &spiedFile{file, s, name}, nil
}

func (s *spy) setHold(hold func(name string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold = hold
}

// holdUntil blocks the reads of files whose path contains part.
func (s *spy) holdUntil(part string, release <-chan struct{}) {
	s.setHold(func(name string) {
		if strings.Contains(name, part) {
			<-release
		}
	})
}

func (s *spy) readsOf(device, file string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads[path.Join(classPath, device, file)]
}

type spiedFile struct {
	tree.File
	spy  *spy
	name string
}

func (f *spiedFile) Read(buffer []byte) ([]byte, error) {
	f.spy.mu.Lock()
	f.spy.reads[f.name]++
	f.spy.order = append(f.spy.order, f.name)
	hold := f.spy.hold
	f.spy.mu.Unlock()
	hold(f.name)
	if f.spy.failure != nil {
		return nil, f.spy.failure
	}
	return f.File.Read(buffer)
}

func (f *spiedFile) Close() {
	f.spy.mu.Lock()
	defer f.spy.mu.Unlock()
	f.spy.stillOpen--
	f.File.Close()
}

// read returns the devices by name, and how long the reading took.
func read(t *testing.T, reader *Reader) (map[string]host.Device, time.Duration) {
	t.Helper()
	started := time.Now()
	reading, err := reader.Read(t.Context(), Everything)
	harness.Must(t, err)
	devices := map[string]host.Device{}
	for _, device := range reading.Devices {
		devices[device.Name] = device
	}
	return devices, time.Since(started)
}
