package monitor

import (
	"context"
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Source gathers evidence that sysfs lacks, into its own field of Gathered.
type Source interface {
	// Run keeps the evidence current until ctx ends. The exporter calls it, and stops if it fails.
	Run(ctx context.Context) error
	// Once gathers the evidence one time, for a command. Evidence that cannot be
	// had is no error: the evidence says so.
	Once(ctx context.Context) error
	// AddTo is called for every judgement, once the host has been read. It must not block.
	AddTo(*Evidence)
}

// Add makes a source part of every judgement.
func (m *Monitor) Add(source Source) { m.sources = append(m.sources, source) }

// Gather runs every source once.
func (m *Monitor) Gather(ctx context.Context) error {
	for _, source := range m.sources {
		if err := source.Once(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Links reads what verdicts need of the ports that lead out of the host, for a source to work from.
func (m *Monitor) Links(ctx context.Context) (*host.Host, error) {
	reading, err := m.reader.Read(ctx, sysfs.Links)
	if err != nil {
		return nil, err
	}
	if reading.Trouble != "" {
		return nil, errors.New("the exporter could not read this host: " + reading.Trouble)
	}
	return (&node.Evidence{Node: m.options.Node, Host: reading, Rules: m.options.Rules()}).Outward(), nil
}

// Packets reads how many packets have crossed a port's cable, including those of its virtual functions
// and their netdevs. If the device is stuck, the first call waits for sysfs.Patience, and later calls
// do not wait.
func (m *Monitor) Packets(id host.PortID) (uint64, bool) {
	total := m.reader.Packets(context.Background(), id)
	return total.Value, total.OK
}

// JudgeSoon tells a running Monitor that a source has news. It never blocks.
func (m *Monitor) JudgeSoon() {
	select {
	case m.news <- struct{}{}:
	default:
	}
}
