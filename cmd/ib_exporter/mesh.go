package main

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe/discovery"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/source/probing"
)

// meshFlags say whom to probe and when.
type meshFlags struct {
	*peerFlags
	listenAddress string
	peers         discovery.Config
	settings      mesh.Settings
	access        *accessFlags
}

func addMeshFlags(clause *kingpin.CmdClause, access *accessFlags) opener {
	defaults := mesh.DefaultSettings()
	f := &meshFlags{peerFlags: addPeerFlags(clause), settings: defaults, access: access}
	clause.Flag("probe.listen-address", "Where to answer peers, if a token or client certificates guard it.").
		Default(":" + strconv.Itoa(peer.DefaultPort)).StringVar(&f.listenAddress)
	clause.Flag("probe.peer",
		"Peers to probe: host, host:port, [v6]:port or a Slurm host list such as gpu[001-128]. Repeatable.").
		PlaceHolder("HOSTS").StringsVar(&f.peers.Hosts)
	clause.Flag("probe.peer-file",
		"A file of peers, watched for changes: Prometheus's file_sd JSON or YAML, or a hostfile. Repeatable.").
		PlaceHolder("FILE").StringsVar(&f.peers.Files)
	clause.Flag("probe.peer-slurm",
		"Slurm's directory, such as /etc/slurm, watched for changes. "+
			"The peers are the nodes of its topology, or without one those of slurm.conf.").
		PlaceHolder("DIR").StringVar(&f.peers.SlurmDir)
	clause.Flag("probe.peer-dns",
		"A name whose A and AAAA records are peers or, if it starts with _, whose SRV records are. Repeatable.").
		PlaceHolder("NAME[:PORT]").StringsVar(&f.peers.DNSNames)
	clause.Flag("probe.partners", "How many paths each port starts.").
		Default(strconv.Itoa(defaults.Partners)).IntVar(&f.settings.Partners)
	clause.Flag("probe.interval", "How often each path's bandwidth is measured.").
		Default(defaults.Interval.String()).DurationVar(&f.settings.Interval)
	clause.Flag("probe.latency-interval", "How often each path's latency is measured.").
		Default(defaults.LatencyInterval.String()).DurationVar(&f.settings.LatencyInterval)
	clause.Flag("probe.busy-packets", "Packets a second, not the probes' own, above which a port is busy.").
		Default(fmt.Sprint(defaults.BusyPackets)).Float64Var(&f.settings.BusyPackets)
	clause.Flag("probe.burst-size",
		"The bytes in each transfer of a burst, which rides on latency probes and goes on during jobs. "+
			"0 turns bursts off.").
		Default(strconv.Itoa(defaults.BurstSize)).IntVar(&f.settings.BurstSize)
	clause.Flag("probe.allow-burn-in",
		"Let a holder of the credentials keep the ports under load with probe --hosts --for.").
		BoolVar(&f.settings.AllowBurnIn)
	clause.Flag("probe.switch-hosts",
		"How many consecutive peers share a switch. If set, "+
			"a port whose switch is not known is blamed only after a retest that must be on it.").
		PlaceHolder("N").IntVar(&f.settings.SwitchHosts)
	return f.open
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
	case s.BurstSize != 0 && (s.BurstSize < engine.MinBurst || s.BurstSize > engine.MaxMessage):
		return fmt.Errorf("--probe.burst-size must be 0, or from %d to %d", engine.MinBurst, engine.MaxMessage)
	case s.SwitchHosts < 0 || s.SwitchHosts == 1:
		return errors.New("--probe.switch-hosts must be 2 or more")
	default:
		return nil
	}
}

func (f *meshFlags) open(env *environment, m *machine.Machine) (_ monitor.Source, err error) {
	if err := f.checkSettings(); err != nil {
		return nil, err
	}
	config := probing.Config{
		Settings: f.settings, Jobs: f.access.jobs,
		ListenAddress: f.listenAddress, Logger: env.logger, Slog: env.slog,
	}
	if config.ListenPort, err = portOf(f.listenAddress); err != nil {
		return nil, fmt.Errorf("--probe.listen-address: %w", err)
	}
	if config.Client, err = f.newClient(env); err != nil {
		return nil, err
	}
	if !f.peers.Empty() {
		if config.Peers, err = f.watchPeers(env, config.ListenPort); err != nil {
			return nil, fmt.Errorf("the peer list: %w", err)
		}
	}
	switch {
	case config.Client.Credentials.Guarded():
		return probing.NewSource(m, config), nil
	case f.peers.Empty():
		return nil, nil
	default:
		return nil, errors.New("probing peers needs --probe.token-file, " +
			"or a --probe.web.config.file that requires client certificates")
	}
}

func portOf(address string) (int, error) {
	_, digits, err := net.SplitHostPort(address)
	if err != nil {
		return 0, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%q is not a port number", digits)
	}
	return int(port), nil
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
