package health

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// ProbeMode says which probes a port takes part in.
type ProbeMode string

// The probe modes.
const (
	ProbeAll     ProbeMode = "all"
	ProbeLatency ProbeMode = "latency"
	ProbeOff     ProbeMode = "off"
)

// Limits are the thresholds that the config declares for a port's paths. A
// zero field means the default.
type Limits struct {
	// MinBandwidth is in bytes per second.
	MinBandwidth                    float64
	MaxWriteLatency, MaxReadLatency time.Duration
}

// Selector picks ports. A nil pattern matches everything.
type Selector struct {
	Host, Device, Port, PCIAddress, BoardID, LinkLayer *regexp.Regexp
}

// Rule is what the operator declares about some ports. Zero fields declare nothing.
type Rule struct {
	Selector
	// Line is where the rule starts in the config file.
	Line           int
	RateGbps       float64
	Count          int
	Rail, Network  string
	Probes         ProbeMode
	Limits         Limits
	Ignore         bool
	IgnoreProblems []Kind
}

func (r *Rule) ignores(kind Kind) bool { return r.Ignore || slices.Contains(r.IgnoreProblems, kind) }

// subject is a port as a Selector sees it, whether it is present or remembered.
type subject struct {
	id                  host.PortID
	pciAddress, boardID string
	layer               link.Layer
}

func (s *Selector) matches(port subject) bool {
	return matches(s.Device, port.id.Device) && matches(s.Port, strconv.Itoa(port.id.Number)) &&
		matches(s.PCIAddress, port.pciAddress) && matches(s.BoardID, port.boardID) &&
		matches(s.LinkLayer, string(port.layer))
}

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern == nil || pattern.MatchString(text)
}
