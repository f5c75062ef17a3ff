// Package machine opens the host that the flags describe, live or from a
// snapshot, with its config and its history.
package machine

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Options are the flags that every command takes.
type Options struct {
	SysfsPath, ConfigPath, StatePath string
	// NodeName is empty for the host's own.
	NodeName    string
	Allows      func(device string) bool
	BootGrace   time.Duration
	ErrorWindow time.Duration
	Confirm     time.Duration
	// BootGraceGiven is true if BootGrace outranks a snapshot's.
	BootGraceGiven bool
	Tree           tree.Options
	Logger         log.Logger
}

// Use says what a Machine is opened for, which decides what becomes of the state file.
type Use int

// The uses.
const (
	// Serve keeps the state file current.
	Serve Use = iota
	// Inspect reads the state file, and never writes to it.
	Inspect
	// Describe is like Inspect, but applies no rules and no boot grace, and leaves out the running exporter's problems.
	Describe
	// Stateless leaves the state file alone.
	Stateless
)

// Machine is one host. While Replay is true nothing of the live host may be
// used: not its state file, its devices or its fabric.
type Machine struct {
	*monitor.Monitor
	Config *config.File
	Store  *state.Store
	Replay bool

	options Options
	judged  monitor.Options
}

// Open reads no device yet. A snapshot's rules, boot grace and name apply unless the options give others.
func Open(options Options, use Use) (*Machine, error) {
	files, err := tree.Open(options.SysfsPath, options.Tree)
	if err != nil {
		return nil, fmt.Errorf("--path.sysfs: %w", err)
	}
	if use == Describe {
		options.ConfigPath = ""
	}
	m := &Machine{options: options, Store: state.InMemory(&state.Memory{})}
	if m.Config, err = config.Open(options.ConfigPath, options.Logger); err != nil {
		return nil, err
	}
	m.judged = monitor.Options{
		Node:        options.NodeName,
		Tree:        files,
		Allows:      options.Allows,
		Rules:       m.Config.Rules,
		BootGrace:   options.BootGrace,
		ErrorWindow: options.ErrorWindow,
		Confirm:     options.Confirm,
		Origin:      monitor.Origin{Bystander: use != Serve},
		Logger:      options.Logger,
	}
	if archive, replay := files.(*tree.Archive); replay {
		err = m.openSnapshot(archive)
	} else {
		err = m.openLive(use)
	}
	if err != nil {
		return nil, err
	}
	if use == Describe {
		m.judged.Rules = m.Config.Rules
		m.judged.BootGrace = 0
		m.Store.Update(func(memory *state.Memory) bool {
			memory.Problems = nil
			memory.Service = node.ServiceReport{}
			return false
		})
	}
	m.judged.Node, m.judged.Store = text.Printable(m.judged.Node), m.Store
	m.Monitor = monitor.New(m.judged)
	return m, nil
}

// ownState fills in the node's name. If another host has taken over the state file, it switches to this node's own
// file.
func (o *Options) ownState() (shared bool, err error) {
	if o.NodeName == "" {
		o.NodeName, err = os.Hostname()
	}
	o.StatePath, shared = state.Own(o.StatePath, text.Printable(o.NodeName))
	return shared, err
}

func (m *Machine) openLive(use Use) error {
	shared, err := m.options.ownState()
	if err != nil {
		return err
	}
	m.judged.Node = m.options.NodeName
	switch use {
	case Serve:
		m.Store = state.Open(m.options.StatePath, m.options.Logger)
	case Inspect, Describe:
		memory, unread := state.Read(m.options.StatePath)
		m.Store = state.InMemory(memory)
		m.judged.StateKept = state.Kept(m.options.StatePath)
		if unread != nil {
			_ = level.Warn(m.options.Logger).Log("msg", "Judging without history", "err", unread)
			m.judged.StateError = text.Printable(unread.Error())
		}
	case Stateless:
	}
	if shared {
		m.Store.MarkShared()
	}
	return nil
}

func (m *Machine) openSnapshot(archive *tree.Archive) error {
	name, _ := tree.ReadText(archive, tree.NodeNameFile)
	m.Replay, m.judged.Replay, m.judged.Node = true, true, cmp.Or(m.judged.Node, name, "snapshot")
	saved, err := snapshot.ReadContext(archive)
	if err != nil {
		return fmt.Errorf("--path.sysfs: %s: %w", m.options.SysfsPath, err)
	}
	if saved == nil {
		return nil
	}
	if saved.History.Node == name {
		saved.History.Node = text.Printable(m.judged.Node)
	}
	m.Store = state.InMemory(&saved.History)
	m.judged.Bystander = true
	m.judged.Taken = saved.Time
	m.judged.StateError = saved.StateError
	m.judged.Saved = &saved.Sources
	if m.options.ConfigPath == "" {
		m.judged.Rules = func() []config.Rule { return saved.Rules }
	}
	if !m.options.BootGraceGiven {
		m.judged.BootGrace = saved.BootGrace
	}
	return nil
}
