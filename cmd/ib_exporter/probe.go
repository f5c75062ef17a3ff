package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/ib-exporter/ib_exporter/internal/discovery"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// A peer that is in another session, or whose port was briefly in use, is asked
// again for this long.
const (
	probeRetries    = 20
	probeRetryPause = 500 * time.Millisecond
)

func addProbeCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("probe", "Measure the paths to one running exporter, now. Exits 0 if all are well, 1 if one is slow, 2 if one is unreachable, and 3 if it could not tell.")
	target := clause.Arg("host", "The peer, as HOST or HOST:PORT.").Required().String()
	format := clause.Flag("format", "Output format: text, json or markdown.").Default("text").Enum("text", "json", "markdown")
	flags := addPeerFlags(clause)
	validate := func() error {
		_, err := newProbeRun(env, flags, *target)
		return err
	}
	return command{clause: clause, givesVerdict: true, validate: validate, run: func(ctx context.Context) (int, error) {
		run, err := newProbeRun(env, flags, *target)
		if err != nil {
			return 0, err
		}
		if err := run.openMachine(env); err != nil {
			return 0, err
		}
		report, err := run.measure(ctx)
		if err != nil {
			return 0, err
		}
		return report.Status.ExitCode(), report.write(env.stdout, *format)
	}}
}

// probeRun is one run of the probe command.
type probeRun struct {
	machine *machine
	client  *peer.Client
	address string
	// progress is a terminal, or discards.
	progress io.Writer
}

// newProbeRun checks the flags and reads the files that they name. It contacts no one.
func newProbeRun(env *environment, flags *peerFlags, target string) (*probeRun, error) {
	addresses, err := discovery.ParseHosts(peer.DefaultPort, target)
	if err != nil {
		return nil, err
	}
	if len(addresses) != 1 {
		return nil, fmt.Errorf("probe takes one host, and %q names %d", target, len(addresses))
	}
	run := &probeRun{address: addresses[0], progress: io.Discard}
	if file, isFile := env.stderr.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		run.progress = file
	}
	if run.client, err = flags.newClient(env); err != nil {
		return nil, err
	}
	return run, nil
}

func (r *probeRun) openMachine(env *environment) (err error) {
	if r.machine, err = env.openMachine(); err != nil {
		return err
	}
	if r.machine.replay && r.client.Transport == probe.RDMA {
		return errors.New("the devices of a snapshot cannot be probed: use --probe.transport=tcp")
	}
	return nil
}

func (r *probeRun) measure(ctx context.Context) (*probeReport, error) {
	defer r.show("")
	r.show("Calling " + r.address)
	if _, err := r.machine.monitor.Refresh(ctx); err != nil {
		return nil, err
	}
	self := peer.Hello{Node: r.machine.monitor.Node()}
	other, err := r.client.Hello(ctx, r.address, self)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.address, err)
	}
	ports := r.ports(ctx)
	if len(ports) == 0 {
		return nil, errors.New("this host has no active RDMA port that may be probed; see ib_exporter check")
	}
	report := &probeReport{Node: self.Node, Peer: other.Node, Address: r.address, Transport: r.client.Transport}
	for i, port := range ports {
		path := newPathReport(port)
		for _, kind := range []probe.Kind{probe.Latency, probe.Bandwidth} {
			r.show(fmt.Sprintf("[%d/%d] Measuring %s from %s", i+1, len(ports), kind, path.local()))
			measurement, err := r.call(ctx, peer.Call{From: self, Port: port, Kind: kind})
			if path.record(measurement, err); err != nil {
				break
			}
		}
		path.judge(port, r.client.Transport)
		report.Paths = append(report.Paths, path)
	}
	report.judge()
	return report, ctx.Err()
}

func (r *probeRun) ports(ctx context.Context) []probe.Port {
	ports := r.machine.monitor.ProbePorts()
	if r.client.Transport == probe.RDMA {
		return ports
	}
	if r.machine.replay {
		ports = nil
	}
	carrier := r.client.Route(ctx, r.address, ports)
	if carrier.ID.Device == "" {
		carrier.Limits = r.machine.monitor.HostLimits()
	}
	return []probe.Port{carrier}
}

func (r *probeRun) call(ctx context.Context, call peer.Call) (peer.Measurement, error) {
	if call.Kind == probe.Bandwidth && call.Port.LatencyOnly {
		return peer.Measurement{}, probe.Errorf(probe.Disabled, "the config allows this port only latency probes")
	}
	for retries := 0; ; retries++ {
		measurement, err := r.client.Measure(ctx, r.address, call)
		reason := probe.ReasonOf(err)
		if reason != probe.InSession && reason != probe.Overlapped || retries == probeRetries {
			return measurement, err
		}
		select {
		case <-ctx.Done():
			return measurement, err
		case <-time.After(probeRetryPause):
		}
	}
}

// show replaces the progress line.
func (r *probeRun) show(line string) {
	const clearLine = "\r\x1b[K"
	fmt.Fprint(r.progress, clearLine, text.Printable(line))
}
