package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

const (
	shortestSample, longestSample = time.Second, time.Hour
	// oneReading is the timeout of one reading. It is longer than an exporter waits for a stuck device.
	oneReading = sysfs.Patience + 2*time.Second
)

// sampleFlags say whether to read the hosts twice.
type sampleFlags struct {
	length                      time.Duration
	wanted                      bool
	timeoutGiven, parallelGiven bool
}

// add adds --sample. Call it after --hosts.timeout and --hosts.parallel have been added, because a
// sample changes their defaults.
func (f *sampleFlags) add(clause *kingpin.CmdClause) {
	clause.Flag("sample",
		"Read the --hosts twice, so far apart, and show what stands out in between. For a slow job, try 20s.").
		PlaceHolder("DURATION").IsSetByUser(&f.wanted).DurationVar(&f.length)
	clause.GetFlag("hosts.timeout").IsSetByUser(&f.timeoutGiven)
	clause.GetFlag("hosts.parallel").IsSetByUser(&f.parallelGiven)
}

func (f *sampleFlags) validate(haveHosts bool) error {
	switch {
	case f.wanted && !haveHosts:
		return errors.New("--sample compares running exporters: name them with --hosts")
	case f.wanted && (f.length < shortestSample || f.length > longestSample):
		return fmt.Errorf("--sample must be from 1s to 1h, not %s", f.length)
	}
	return nil
}

// tune gives the client a sample's defaults. All hosts are asked at once, so that their samples cover the same time.
func (f *sampleFlags) tune(client *report.Client) {
	if !f.timeoutGiven {
		client.Timeout = oneReading
	}
	if !f.parallelGiven {
		client.Parallel = maxParallel
	}
}
