package main

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/discovery"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/peer"
)

// probeView is what the mesh shows to the status page.
type probeView struct {
	// probes is nil unless peers are configured.
	probes func() mesh.View
}

// meshFlags say whom to probe and when.
type meshFlags struct {
	responder  *responderFlags
	peers      discovery.Config
	settings   mesh.Settings
	inhibitDir string
}

func addMeshFlags(clause *kingpin.CmdClause) *meshFlags {
	defaults := mesh.DefaultSettings()
	f := &meshFlags{responder: addResponderFlags(clause), settings: defaults}
	clause.Flag("probe.peer", "Peers to probe: host, host:port, [v6]:port or a Slurm host list such as gpu[001-128]. Repeatable.").
		PlaceHolder("HOSTS").StringsVar(&f.peers.Hosts)
	clause.Flag("probe.peer-file", "A file of peers, watched for changes: Prometheus's file_sd JSON or YAML, or one host a line. Repeatable.").
		PlaceHolder("FILE").StringsVar(&f.peers.Files)
	clause.Flag("probe.peer-dns", "A name whose A and AAAA records are peers or, if it starts with _, whose SRV records are. Repeatable.").
		PlaceHolder("NAME[:PORT]").StringsVar(&f.peers.DNSNames)
	clause.Flag("probe.partners", "How many paths each port starts.").
		Default(strconv.Itoa(defaults.Partners)).IntVar(&f.settings.Partners)
	clause.Flag("probe.interval", "How often each path's bandwidth is measured.").
		Default(defaults.Interval.String()).DurationVar(&f.settings.Interval)
	clause.Flag("probe.latency-interval", "How often each path's latency is measured.").
		Default(defaults.LatencyInterval.String()).DurationVar(&f.settings.LatencyInterval)
	clause.Flag("probe.busy-packets", "Packets a second, not the probes' own, above which a port is busy.").
		Default(fmt.Sprint(defaults.BusyPackets)).Float64Var(&f.settings.BusyPackets)
	clause.Flag("probe.inhibit-dir", "While this directory holds a file, no bandwidth probe starts or is accepted.").
		PlaceHolder("DIR").StringVar(&f.inhibitDir)
	clause.Flag("probe.switch-hosts", "How many consecutive peers share a switch. If set, a port is blamed only after a retest that must be on its switch.").
		PlaceHolder("N").IntVar(&f.settings.SwitchHosts)
	return f
}

func (f *meshFlags) checkSettings() error {
	switch s := f.settings; {
	case s.Partners < 1 || s.Partners > mesh.MaxPartners:
		return fmt.Errorf("--probe.partners must be from 1 to %d", mesh.MaxPartners)
	case s.Interval <= 0 || s.Interval > mesh.MaxInterval:
		return fmt.Errorf("--probe.interval must be more than 0 and at most %s", mesh.MaxInterval)
	case s.LatencyInterval <= 0 || s.LatencyInterval > mesh.MaxInterval:
		return fmt.Errorf("--probe.latency-interval must be more than 0 and at most %s", mesh.MaxInterval)
	case !(s.BusyPackets >= 0):
		return errors.New("--probe.busy-packets must be 0 or more")
	case s.SwitchHosts < 0 || s.SwitchHosts == 1:
		return errors.New("--probe.switch-hosts must be 2 or more")
	default:
		return nil
	}
}

func (f *meshFlags) attach(e *exporter) error {
	if err := f.checkSettings(); err != nil {
		return err
	}
	inhibit := &mesh.InhibitDir{Path: f.inhibitDir, Logger: e.logger}
	if _, err := inhibit.Holds(); err != nil {
		return fmt.Errorf("--probe.inhibit-dir: %w", err)
	}
	link, err := f.responder.open(e.environment)
	if err != nil {
		return err
	}
	watcher, err := f.watchPeers(e.environment, link.port)
	if err != nil {
		return fmt.Errorf("the peer list: %w", err)
	}
	if !link.client.Credentials.Guarded() {
		if f.peers.Empty() {
			return nil
		}
		return errors.New("probing peers needs --probe.token-file, or a --probe.web.config.file that requires client certificates")
	}

	f.settings.Transport = link.client.Transport
	node := mesh.New(mesh.Config{
		Settings: f.settings, Name: e.monitor.Node(), Instance: cryptorand.Text(),
		Aliases: hostAliases(link.address), ListenPort: link.port,
		Host: meshHost{e.machine, inhibit}, Network: link.client, Clock: mesh.SystemClock{},
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), Logger: e.logger,
	})
	e.monitor.UseBlame(node)
	e.tasks = append(e.tasks, e.onceReady(func(ctx context.Context) error { return link.serve(ctx, node) }))
	for _, task := range node.Tasks() {
		e.tasks = append(e.tasks, e.onceReady(func(ctx context.Context) error { task(ctx); return nil }))
	}
	if !f.peers.Empty() {
		e.probes = node.View
		e.collectors = append(e.collectors, collector.Probes{View: node.View, Discovery: watcher.Health})
		e.tasks = append(e.tasks, func(ctx context.Context) error {
			watcher.Run(ctx, func(peers []string) { node.SetPeers(mesh.NewRoster(peers)) })
			return nil
		})
	}
	return nil
}

// watchPeers gives entries without a port the one that this node listens on,
// since every node has the same flags.
func (f *meshFlags) watchPeers(env *environment, listenPort int) (*discovery.Watcher, error) {
	f.peers.DefaultPort = listenPort
	if listenPort == 0 {
		f.peers.DefaultPort = peer.DefaultPort
	}
	// Without StrictErrors, a timeout of one record type would drop its peers.
	f.peers.Resolver = &net.Resolver{StrictErrors: true}
	if env.checkOnly {
		if err := f.peers.Check(); err != nil {
			return nil, err
		}
	}
	return discovery.NewWatcher(f.peers, env.logger)
}

// onceReady holds a task back until the host's ports are known.
func (e *exporter) onceReady(task func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for !e.ready() && ctx.Err() == nil {
			mesh.SystemClock{}.Sleep(ctx, time.Millisecond)
		}
		return task(ctx)
	}
}
