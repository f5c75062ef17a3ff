// Package probing runs probes from a real machine: in the background as a node
// of the mesh, or once to one peer.
package probing

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"

	"github.com/go-kit/log"
	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/discovery"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
)

// Config says whom a node probes and answers.
type Config struct {
	Settings mesh.Settings
	// Peers is nil for a node that only answers.
	Peers *discovery.Watcher
	Jobs  *jobs.Source
	// Client must have credentials that guard the responder.
	Client        *peer.Client
	ListenAddress string
	ListenPort    int
	Logger        log.Logger
	// Slog is for the libraries that want log/slog.
	Slog *slog.Logger
}

// Source is a machine's part in the mesh. It is a monitor.Source.
type Source struct {
	config  Config
	machine *machine.Machine
	node    *mesh.Node
}

// NewSource listens on nothing and contacts no one.
func NewSource(m *machine.Machine, config Config) *Source {
	config.Settings.Transport = config.Client.Transport
	return &Source{config: config, machine: m, node: mesh.New(mesh.Config{
		Settings: config.Settings, Name: m.Node(), Instance: cryptorand.Text(),
		Aliases: hostAliases(config.ListenAddress), ListenPort: config.ListenPort,
		Host: localHost{m, config.Jobs, &subnets{}}, Network: config.Client, Clock: mesh.SystemClock{},
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), Logger: config.Logger,
	})}
}

// Run begins once the host's ports are known.
func (s *Source) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	if s.config.Peers != nil {
		group.Go(func() error {
			s.config.Peers.Run(ctx, func(peers []string) { s.node.SetPeers(roster.New(peers)) })
			return nil
		})
	}
	select {
	case <-s.machine.FirstRead():
	case <-ctx.Done():
		return group.Wait()
	}
	if saved := s.machine.Latest().Verdict.Probes; saved != nil {
		s.node.Restore(saved.Blames)
	}
	for _, task := range s.node.Tasks() {
		group.Go(func() error { task(ctx); return nil })
	}
	group.Go(func() error { return s.answer(ctx) })
	return group.Wait()
}

func (s *Source) answer(ctx context.Context) error {
	// Every read has a deadline, so keep-alives would only cost system calls.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", s.config.ListenAddress)
	if err != nil {
		return fmt.Errorf("--probe.listen-address: %w", err)
	}
	defer listener.Close()
	responder := peer.NewResponder(s.config.Client.Credentials, s.config.Client.Engine,
		answeringNode{s.node, s.machine}, s.config.Logger)
	return responder.Serve(ctx, listener, s.config.Slog.With("listener", "probe"))
}

// Once does nothing: blame takes minutes of probes, so a command has it from
// the running exporter, through the state file.
func (*Source) Once(context.Context) error { return nil }

// AddTo gives the node's results. It starts no probe and waits for no peer.
func (s *Source) AddTo(e *monitor.Evidence) {
	probes := s.node.View()
	probes.AnswersOnly = s.config.Peers == nil
	if !probes.AnswersOnly {
		sources := s.config.Peers.Health()
		for _, kind := range slices.Sorted(maps.Keys(sources)) {
			probes.PeerSources = append(probes.PeerSources, probe.PeerSource{
				Type: string(kind), Failures: sources[kind].Failures, Failing: sources[kind].Failing,
			})
		}
	}
	if e.Topology != nil {
		probes.PeerSources = append(probes.PeerSources, probe.PeerSource{
			Type: "topology", Failures: e.Topology.Failures, Failing: e.Topology.Failing,
		})
	}
	e.Probes = &probes
}
