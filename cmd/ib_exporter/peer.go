package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// peerFlags say how to reach other exporters and what to measure. serve and probe share them.
type peerFlags struct {
	files       peer.Files
	transport   string
	duration    time.Duration
	messageSize int

	gidIndex, serviceLevel, trafficClass, pkey numberFlag
}

func addPeerFlags(clause *kingpin.CmdClause) *peerFlags {
	f := &peerFlags{
		gidIndex:     numberFlag{name: "a GID index", value: engine.AutomaticGID, max: math.MaxUint8},
		serviceLevel: numberFlag{name: "a service level", max: 15},
		trafficClass: numberFlag{name: "a traffic class", max: math.MaxUint8},
		pkey:         numberFlag{name: "a P_Key", max: math.MaxUint16},
	}
	addCredentialFlags(clause, &f.files)
	clause.Flag("probe.transport", "What to measure: rdma, or tcp for the IP path to the peer's address.").
		Default(string(probe.RDMA)).EnumVar(&f.transport, string(probe.RDMA), string(probe.TCP))
	clause.Flag("probe.duration", "The timed part of one bandwidth operation, up to "+engine.MaxDuration.String()+".").
		Default("100ms").DurationVar(&f.duration)
	clause.Flag("probe.message-size", "The size in bytes to which the messages of a bandwidth probe grow.").
		Default(strconv.Itoa(engine.MaxMessage)).IntVar(&f.messageSize)
	clause.Flag("probe.gid-index",
		"The GID to use. By default the two ends choose their closest RoCE v2 addresses.").
		PlaceHolder("N").SetValue(&f.gidIndex)
	clause.Flag("probe.service-level", "The service level of probes.").Default("0").SetValue(&f.serviceLevel)
	clause.Flag("probe.traffic-class",
		"The traffic class of probes: DSCP times 4, plus the ECN bits.").Default("0").SetValue(&f.trafficClass)
	clause.Flag("probe.pkey",
		"The InfiniBand partition to probe, such as 0x8001, if not the default one.").
		PlaceHolder("PKEY").SetValue(&f.pkey)
	return f
}

var errNoCredentials = errors.New("--hosts needs the peers' credentials: set --probe.token-file, " +
	"or the TLS flags that the exporters have")

func addCredentialFlags(clause *kingpin.CmdClause, files *peer.Files) {
	clause.Flag("probe.token-file",
		"The token that all peers share. Of several lines, calls use the first, and each is accepted.").
		PlaceHolder("FILE").StringVar(&files.Token)
	clause.Flag("probe.web.config.file", "The responder's TLS settings, in the format of --web.config.file.").
		PlaceHolder("FILE").StringVar(&files.WebConfig)
	clause.Flag("probe.tls.config.file",
		"A tls_config block for calling peers. The default is the responder's certificate and client CA.").
		PlaceHolder("FILE").StringVar(&files.TLSConfig)
}

// numberFlag is a whole number from 0 to max, in decimal or after 0x in hex.
type numberFlag struct {
	name       string
	value, max int
}

func (f *numberFlag) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 16)
	if len(text) > 2 && (text[:2] == "0x" || text[:2] == "0X") {
		value, err = strconv.ParseUint(text[2:], 16, 16)
	}
	if err != nil || int(value) > f.max {
		return fmt.Errorf("%s is a number from 0 to %d (%#x), not %q", f.name, f.max, f.max, text)
	}
	f.value = int(value)
	return nil
}

func (f *numberFlag) String() string { return strconv.Itoa(f.value) }

// newClient checks the flags and reads the files that they name. It contacts no one.
func (f *peerFlags) newClient(env *environment) (*peer.Client, error) {
	if f.duration <= 0 {
		return nil, errors.New("--probe.duration must be more than 0")
	}
	asked := engine.Spec{Duration: f.duration, MessageSize: f.messageSize}
	spec := asked.Capped()
	if spec.MessageSize != asked.MessageSize {
		return nil, fmt.Errorf("--probe.message-size must be from %d to %d", engine.MinMessage, engine.MaxMessage)
	}
	if spec.Duration != asked.Duration {
		_ = level.Warn(env.logger).Log("msg", "Responders do not grant this --probe.duration",
			"asked", asked.Duration, "using", spec.Duration)
	}
	credentials, err := peer.LoadCredentials(f.files, env.logger)
	if err != nil {
		return nil, err
	}
	addressing := engine.Addressing{
		GIDIndex: f.gidIndex.value, PKey: uint16(f.pkey.value),
		ServiceLevel: uint8(f.serviceLevel.value), TrafficClass: uint8(f.trafficClass.value),
	}
	return &peer.Client{
		Credentials: credentials, Engine: engine.NewEngine(addressing),
		Transport: probe.Transport(f.transport), Duration: spec.Duration, MessageSize: spec.MessageSize,
	}, nil
}
