package peer

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

const (
	inventoryPath = "/peer/v1/inventory"
	orderPath     = "/peer/v1/order"

	// longestLoad is how long one order of a burn-in may last, whatever happens.
	// With the time that its request may take to arrive, that makes 10 s.
	longestLoad = 6 * time.Second

	// maxFinding is the most characters of a problem's message, and of its advice.
	maxFinding = 2000
)

// Question asks an exporter for its Inventory.
type Question struct {
	// Entries are to be looked up in its peer list: MaxIntroduced at most.
	Entries []string `json:"entries,omitempty"`
	// Readings asks for the ports' error counts and temperatures, read afresh.
	Readings bool `json:"readings,omitempty"`
}

// Inventory is what a command needs to know of an exporter to give it orders.
type Inventory struct {
	// Node, Instance and Entry are those of a Hello.
	Node      string          `json:"node"`
	Instance  string          `json:"instance"`
	Entry     string          `json:"entry,omitempty"`
	Transport probe.Transport `json:"transport"`
	// List is a digest of the peer list, or empty if the node has no list.
	List string `json:"list,omitempty"`
	// Listed says for each of the question's entries whether the peer list has it.
	Listed       []bool                `json:"listed,omitempty"`
	AllowsBurnIn bool                  `json:"allows_burn_in,omitempty"`
	InBurnIn     bool                  `json:"in_burn_in,omitempty"`
	Ports        []probe.InventoryPort `json:"ports,omitempty"`
	// Problems are those that the exporter sees on its host, critical ones first.
	Problems []probe.HostProblem `json:"problems,omitempty"`
}

// Order has an exporter measure one path now: its latency, then its bandwidth.
type Order struct {
	Port host.PortID `json:"port"`
	// Peer must be an entry of the exporter's own peer list.
	Peer string `json:"peer"`
	// Duration and Sustained are those of probe.Spec. A sustained order measures no latency.
	Duration  time.Duration `json:"duration_ns"`
	Sustained bool          `json:"sustained,omitempty"`
}

// Limit is the time after which an exporter abandons the order.
func (o *Order) Limit() time.Duration {
	if o.Sustained {
		return longestLoad
	}
	latency := engine.Spec{Kind: probe.Latency}
	bandwidth := engine.Spec{Kind: probe.Bandwidth, Duration: o.Duration}
	return latency.Lease() + bandwidth.Capped().Lease() + 2*exchangeTimeout
}

// OrderResult is what came of an order that the exporter took.
type OrderResult struct {
	// Node and Instance are those of the peer that answered, and End is its port.
	Node     string       `json:"node,omitempty"`
	Instance string       `json:"instance,omitempty"`
	End      End          `json:"end,omitzero"`
	Result   probe.Result `json:"result,omitzero"`
	// Reason and Message say why there is no result. AtPeer is true if the peer said so.
	Reason  probe.Reason `json:"reason,omitempty"`
	Message string       `json:"message,omitempty"`
	AtPeer  bool         `json:"at_peer,omitempty"`
}

// Fail puts an error in the place of the result.
func (r *OrderResult) Fail(err error) {
	known, isKnown := errors.AsType[*probe.Error](err)
	r.Result = probe.Result{}
	r.Reason = probe.ReasonOf(err)
	r.Message = err.Error()
	r.AtPeer = isKnown && known.Remote
	if r.AtPeer {
		r.Message = known.Err.Error()
	}
}

// Inventory asks the exporter at a host:port address.
func (c *Client) Inventory(ctx context.Context, address string, question Question) (answer Inventory, err error) {
	err = c.request(ctx, address, inventoryPath, &question, &answer)
	return answer, err
}

// Order waits until the exporter at a host:port address has carried the order
// out. An error is about that exporter, and the result's Reason about the probe.
func (c *Client) Order(ctx context.Context, address string, order Order) (result OrderResult, err error) {
	err = c.request(ctx, address, orderPath, &order, &result)
	return result, err
}

// request posts a message and reads the answer.
func (c *Client) request(ctx context.Context, address, path string, body, answer message) error {
	return c.exchange(ctx, address, path, body, func(response *http.Response, _ *channel) error {
		if response.StatusCode != http.StatusOK {
			_, err := refusal(response)
			return err
		}
		return readMessage(response.Body, answer)
	})
}

func (q *Question) clean() { q.Entries = q.Entries[:min(len(q.Entries), MaxIntroduced)] }

func (o *Order) clean() { cleanNames(&o.Port.Device, &o.Peer) }

func (i *Inventory) clean() {
	cleanNames(&i.Node, &i.Instance, &i.Entry, (*string)(&i.Transport), &i.List)
	i.Ports = i.Ports[:min(len(i.Ports), probe.MaxInventoryPorts)]
	for n := range i.Ports {
		port := &i.Ports[n]
		cleanNames(&port.ID.Device, &port.Rail, (*string)(&port.Layer), &port.Switch.Measured, &port.Switch.Declared,
			&port.SwitchName, &port.Bottleneck, &port.Seat.Slot, &port.Seat.Label)
		port.Declines = cleanReason(port.Declines)
		port.Obstacle = cleanText(port.Obstacle, maxText)
	}
	i.Problems = i.Problems[:min(len(i.Problems), probe.MaxInventoryProblems)]
	for n := range i.Problems {
		found := &i.Problems[n]
		cleanNames((*string)(&found.Kind), (*string)(&found.Severity), &found.Port.Device)
		found.Message = cleanText(found.Message, maxFinding)
		found.Advice = cleanText(found.Advice, maxFinding)
	}
}

func (r *OrderResult) clean() {
	cleanNames(&r.Node, &r.Instance)
	r.End.clean()
	r.Reason = cleanReason(r.Reason)
	r.Message = cleanText(r.Message, maxText)
}
