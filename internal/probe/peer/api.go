// Package peer is the control API between exporters.
//
// Every connection is TLS, in which both ends prove the token, their certificates or both.
// A caller POSTs JSON to /peer/v1/hello, or to /peer/v1/session with an Upgrade
// header. A session then goes on over the same connection, a JSON frame a line,
// and all that it holds is given back when that connection ends. A command POSTs
// to /peer/v1/inventory and /peer/v1/order, to have an exporter make a probe, and to
// /peer/v1/hold. Unknown fields are ignored; a change to what a route means needs a new version in the path.
package peer

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// DefaultPort is the responder's TCP port.
const DefaultPort = 19316

// MaxIntroduced is the most entries in one introduction. With the longest names they still fit a message.
const MaxIntroduced = 192

const (
	helloPath   = "/peer/v1/hello"
	sessionPath = "/peer/v1/session"
	upgradeName = "ib-probe"

	// maxMessage bounds each request, response and frame, in bytes.
	maxMessage = 64 << 10
	// maxName and maxText bound a peer's names and error messages, in characters.
	maxName = 255
	maxText = 500
	// exchangeTimeout bounds a request with its response, and the close of a session.
	exchangeTimeout = 4 * time.Second
)

// End is one end of a path. On TCP it is zero unless an RDMA port carries the route.
type End struct {
	ID    host.PortID `json:"id"`
	Rail  string      `json:"rail,omitempty"`
	Layer link.Layer  `json:"link_layer,omitempty"`
	Rate  link.Rate   `json:"rate,omitzero"`
	// Ceiling and Wire are in bytes per second, as probe.Port defines them.
	Ceiling float64       `json:"ceiling,omitempty"`
	Wire    float64       `json:"wire,omitempty"`
	Caveats probe.Caveats `json:"caveats,omitzero"`
}

func endOf(port engine.Port) End {
	return End{
		ID: port.ID, Rail: port.Rail, Layer: port.Layer, Rate: port.Rate, Ceiling: port.Ceiling, Wire: port.Wire(),
		Caveats: port.Caveats,
	}
}

// proposal asks for a session.
type proposal struct {
	Hello     Hello           `json:"hello"`
	From      End             `json:"from"`
	Transport probe.Transport `json:"transport"`
	Spec      engine.Spec     `json:"spec"`
}

// frame is one message of a session. In order:
//
//	responder  Hello and Accept
//	both       Handshake, on RDMA; then the measurement
//	caller     Done
//	responder  Ended, which comes early when it fails
//	caller     Outcome, optionally
//
// A refusal is an HTTP error whose body is a frame with Hello and Ended.
type frame struct {
	Hello     *Hello            `json:"hello,omitempty"`
	Accept    *acceptance       `json:"accept,omitempty"`
	Handshake *engine.Handshake `json:"handshake,omitempty"`
	Done      *completion       `json:"done,omitempty"`
	Ended     *ending           `json:"ended,omitempty"`
	Outcome   *Outcome          `json:"outcome,omitempty"`
}

type acceptance struct {
	End End `json:"end"`
	// Spec is what was asked for, capped.
	Spec engine.Spec `json:"spec"`
}

type completion struct {
	Packets uint64 `json:"packets"`
}

// ending is the responder's last frame. Its reason is empty when the responder has no objection to the result.
type ending struct {
	Reason  probe.Reason `json:"reason,omitempty"`
	Message string       `json:"message,omitempty"`
	// Crowded is true if other traffic at the responder's end may have slowed the burst.
	Crowded bool `json:"crowded,omitempty"`
	// Starved is true if the responder was kept off the CPU.
	Starved bool `json:"starved,omitempty"`
}

func endingOf(err error) *ending {
	if err == nil {
		return &ending{}
	}
	return &ending{Reason: probe.ReasonOf(err), Message: err.Error()}
}

func (e *ending) err() error {
	if e.Reason == "" {
		return nil
	}
	return &probe.Error{Reason: e.Reason, Remote: true, Err: errors.New(e.Message)}
}

// message is what a peer can send. clean makes it safe for labels and terminals.
type message interface{ clean() }

// readMessage decodes the whole of a reader.
func readMessage(from io.Reader, into message) error {
	data, err := io.ReadAll(io.LimitReader(from, maxMessage+1))
	if err != nil {
		return probe.Errorf(probe.PeerDown, "reading a message: %w", err)
	}
	return decode(data, into)
}

func decode(data []byte, into message) error {
	if len(data) > maxMessage {
		return probe.Errorf(probe.Protocol, "a message exceeds the limit of %d bytes", maxMessage)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return probe.Errorf(probe.Protocol, "malformed message: %s", cleanText(err.Error(), maxText))
	}
	into.clean()
	return nil
}

func (p *proposal) clean() {
	p.Hello.clean()
	p.From.clean()
	p.Spec = p.Spec.Capped()
}

func (p *proposal) check() error {
	if p.Transport != probe.RDMA && p.Transport != probe.TCP {
		return probe.Errorf(probe.Unsupported, "unknown transport %.40q", p.Transport)
	}
	if p.Spec.Kind != probe.Bandwidth && p.Spec.Kind != probe.Latency {
		return probe.Errorf(probe.Unsupported, "unknown kind of probe %.40q", p.Spec.Kind)
	}
	return nil
}

func (f *frame) clean() {
	if f.Hello != nil {
		f.Hello.clean()
	}
	if f.Accept != nil {
		f.Accept.End.clean()
		f.Accept.Spec = f.Accept.Spec.Capped()
	}
	if f.Ended != nil {
		f.Ended.Reason = cleanReason(f.Ended.Reason)
		f.Ended.Message = cleanText(f.Ended.Message, maxText)
	}
	if f.Outcome != nil {
		f.Outcome.Reason = cleanReason(f.Outcome.Reason)
	}
}

func (h *Hello) clean() {
	cleanNames(&h.Node, &h.Instance, &h.Entry, &h.Dialed, &h.Rail, (*string)(&h.Retest), &h.Introduce)
	h.Introduced = h.Introduced[:min(len(h.Introduced), MaxIntroduced)]
	for i := range h.Introduced {
		cleanNames(&h.Introduced[i])
	}
	for i := range h.Ports {
		offer := &h.Ports[i]
		cleanNames(&offer.Rail, &offer.ID.Device, &offer.Switch.Measured, &offer.Switch.Declared, &offer.Subnet)
		offer.Declines = cleanReason(offer.Declines)
		for _, s := range [...]*Standing{&offer.Bandwidth, &offer.Latency, &offer.Burst, &offer.Loss, &offer.LargeLoss} {
			s.SlowCount = blame.Believable(s.SlowCount)
		}
	}
}

func (e *End) clean() { cleanNames(&e.ID.Device, &e.Rail, (*string)(&e.Layer)) }

func cleanNames(names ...*string) {
	for _, name := range names {
		*name = cleanText(*name, maxName)
	}
}

func cleanText(foreign string, limit int) string {
	characters := []rune(text.Printable(foreign))
	return string(characters[:min(len(characters), limit)])
}

// cleanReason keeps the set of reasons closed, since they are label values. An unknown reason from a
// newer peer becomes one that is not held against the path.
func cleanReason(reason probe.Reason) probe.Reason {
	if reason == "" || slices.Contains(probe.Reasons(), reason) {
		return reason
	}
	return probe.Unsupported
}
