package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// A burn-in is cut into periods, and partners change with each. A period lasts
	// shortestPeriod, unless that would make too few or too many periods.
	shortestPeriod             = 20 * time.Second
	fewestPeriods, mostPeriods = 3, 96
	// An exporter reads its temperatures once a minute.
	readingInterval = time.Minute
	// refusalPause is the wait before the next order to a pair that was refused, because of a job or a failure.
	refusalPause = 5 * time.Second
	// lastReadingPatience is how long the final reading may take after the command is interrupted.
	lastReadingPatience = 3 * time.Second
)

// canBurnIn returns an error if no pair could be loaded, because exporters lack the flag or do not know their switches.
func (r *run) canBurnIn() error {
	var present, willing, placed int
	for _, m := range r.members {
		if len(m.ports) > 0 {
			present++
		}
		if m.AllowsBurnIn && len(m.ports) > 0 {
			willing++
		}
		if slices.ContainsFunc(m.ports, func(port int) bool { return r.rack.Ports[port].Switch.ID() != "" }) {
			placed++
		}
	}
	switch {
	case present < 2: // The report says why.
		return nil
	case willing < 2:
		return fmt.Errorf("a burn-in needs exporters that were started with --probe.allow-burn-in, "+
			"and %d of the %d that answered were", willing, present)
	case placed == 0 && !r.CrossSpines:
		return errors.New("a burn-in stays within each switch, but no exporter knows its switches: " +
			"start them with --probe.topology-file, --collector.neighbor or --collector.lldp, or add --cross-spines")
	default:
		return nil
	}
}

// burnIn loads disjoint pairs on every rail at once.
func (r *run) burnIn(ctx context.Context) {
	record := &rack.BurnIn{
		Wanted: r.BurnIn, Hosts: make([]rack.HostLoad, len(r.members)), Ports: make([]rack.PortLoad, len(r.rack.Ports)),
	}
	candidates := r.loadable(record)
	if len(r.rack.Ports) == 0 {
		return
	}
	r.read(ctx, record)
	r.rack.BurnIn = record
	began := time.Now()
	periods := min(max(int(r.BurnIn/shortestPeriod), fewestPeriods), mostPeriods)
	length := r.BurnIn / time.Duration(periods)
	for period := 0; period < periods && ctx.Err() == nil; period++ {
		pairs := r.chooseLoadPairs(candidates, period)
		end := began.Add(length * time.Duration(period+1))
		if len(pairs) == 0 {
			break
		}
		var loads sync.WaitGroup
		for i, ends := range pairs {
			// One order is a write and a read, and each takes a sixth longer to warm up. So 3/7 of a period fills it.
			loads.Go(func() { r.load(ctx, ends, i+period, min(engine.MaxSustained, length*3/7), end) })
		}
		r.watch(ctx, began, end, 2*len(pairs))
		loads.Wait()
		record.Took = time.Since(began)
		record.Ends = append(record.Ends, record.Took)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastReadingPatience)
	defer cancel()
	if ctx.Err() == nil {
		last = ctx
	}
	r.read(last, record)
}

// watch shows the progress and takes the readings, until a period's end.
func (r *run) watch(ctx context.Context, began, end time.Time, ports int) {
	var readings sync.WaitGroup
	defer readings.Wait()
	nextReading := time.Now()
	for time.Now().Before(end) && ctx.Err() == nil {
		elapsed := unit.Span(time.Since(began).Seconds())
		r.Progress(fmt.Sprintf("Loading %d ports: %s of %s", ports, elapsed, unit.Span(r.BurnIn.Seconds())))
		if !time.Now().Before(nextReading) {
			nextReading = time.Now().Add(readingInterval)
			readings.Go(func() { r.read(ctx, r.rack.BurnIn) })
		}
		sleep(ctx, min(time.Second, time.Until(end)))
	}
}

// read takes every port's totals and temperatures. A host that does not answer keeps its last ones.
func (r *run) read(ctx context.Context, record *rack.BurnIn) {
	each(len(r.members), func(i int) {
		m := &r.members[i]
		if len(m.ports) == 0 {
			return
		}
		inventory, err := r.inventory(ctx, m.address, peer.Question{Readings: true})
		if err == nil && inventory.Node != m.Node {
			err = probe.Errorf(probe.PeerDown, "%s answers in its place", inventory.Node)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		host := &record.Hosts[i]
		host.Reason = probe.ReasonOf(err)
		if err != nil {
			host.Error = err.Error()
			return
		}
		if inventory.Instance != m.Instance && r.rack.BurnIn != nil {
			host.Restarts++
		}
		m.Instance = inventory.Instance
		for _, port := range m.ports {
			if listed := r.find(&inventory, port); listed != nil {
				record.Ports[port].Observe(listed)
			}
		}
	})
}

// load gives one pair an order after another until the period ends. The parity of turn says which end calls.
func (r *run) load(ctx context.Context, ends [2]int, turn int, duration time.Duration, end time.Time) {
	caller := ends[turn%2]
	called := ends[1-turn%2]
	if r.entryFor(caller, called) == "" {
		caller, called = called, caller
	}
	for {
		began := time.Now()
		got := r.order(ctx, caller, called, peer.Order{Duration: duration, Sustained: true})
		if ctx.Err() != nil {
			return
		}
		switch got.Reason {
		case "":
		case probe.InSession, probe.Overlapped, probe.Unreachable:
			sleep(ctx, retryPause)
		default:
			sleep(ctx, min(refusalPause, time.Until(end)))
		}
		r.record(caller, called, &got, time.Since(began))
		if time.Until(end) < duration {
			return
		}
	}
}

func (r *run) record(caller, called int, got *outcome, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sent := got.Result.Write.BytesPerSecond
	received := got.Result.Read.BytesPerSecond
	for _, port := range [...]int{caller, called} {
		load := &r.rack.BurnIn.Ports[port]
		switch period := &load.Periods[len(load.Periods)-1]; {
		case got.Reason == "":
			period.Sent += sent
			period.Received += received
			period.Slices++
			load.Loaded += took
		case got.Reason == probe.Unreachable:
			period.Stalls++
		case got.Reason == probe.InSession: // The port has fallen silent to listen for jobs, which is no fault.
		case port == got.cause:
			load.Reason = got.Reason
			load.Error = got.Message
			load.Refused += took
		case load.Refused == 0:
			load.Reason = got.Reason
			load.Error = "its partners were not free"
		}
		sent, received = received, sent
	}
}
