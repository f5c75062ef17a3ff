package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/mad"
)

// accessFlags say how to send management datagrams, for every command that does.
type accessFlags struct {
	limits    mad.Limits
	namesPath string
	names     atomic.Pointer[fabric.Names]
}

func addAccessFlags(clause *kingpin.CmdClause) *accessFlags {
	f := &accessFlags{}
	clause.Flag("fabric.node-name-map", "Names for nodes by GUID, in the format of infiniband-diags.").PlaceHolder("FILE").StringVar(&f.namesPath)
	clause.Flag("fabric.max-outstanding", "How many management queries may await a reply at once.").Default("4").IntVar(&f.limits.Outstanding)
	clause.Flag("fabric.timeout", "How long to await a reply. A query is sent up to four times.").Default("250ms").DurationVar(&f.limits.Timeout)
	return f
}

// load checks the flags and reads the names.
func (f *accessFlags) load() error {
	if f.limits.Outstanding < 1 || f.limits.Outstanding > mad.MaxOutstanding {
		return fmt.Errorf("--fabric.max-outstanding must be from 1 to %d", mad.MaxOutstanding)
	}
	if f.limits.Timeout < time.Millisecond || f.limits.Timeout > time.Minute {
		return errors.New("--fabric.timeout must be from 1ms to 1m")
	}
	return f.readNames()
}

// open does not load libibumad yet.
func (f *accessFlags) open(m *machine) (fabric.Access, error) {
	access := fabric.Access{Ports: &mad.Library{}, Limits: f.limits, Names: func() fabric.Names { return *f.names.Load() }}
	if m.replay {
		access.Ports = snapshotPorts{}
	}
	return access, f.load()
}

// readNames leaves the names in force when the file is bad.
func (f *accessFlags) readNames() error {
	names, err := fabric.ReadNames(f.namesPath)
	if err == nil {
		f.names.Store(&names)
	}
	return err
}

// snapshotPorts keeps queries about another host's ports away from this host's.
type snapshotPorts struct{}

func (snapshotPorts) Use(context.Context, host.PortID, func(mad.Transport) error) error {
	return errors.New("--path.sysfs is a snapshot, which has no fabric to query")
}
