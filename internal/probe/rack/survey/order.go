package survey

import (
	"context"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// outcome is what came of one order.
type outcome struct {
	peer.OrderResult
	// orderFailed is true if the caller's exporter did not take the order.
	orderFailed bool
	// cause is the port whose exporter gave the reason.
	cause int
}

// order has one port's exporter probe another port.
func (r *run) order(ctx context.Context, caller, called int, order peer.Order) outcome {
	from := &r.rack.Ports[caller]
	to := &r.rack.Ports[called]
	order.Port = from.ID
	order.Peer = r.entryFor(caller, called)
	result, err := r.Exporters.Order(ctx, r.members[from.Host].address, order)
	got := outcome{OrderResult: result, cause: caller}
	if err != nil {
		got.Fail(err)
		got.orderFailed = true
		return got
	}
	if got.AtPeer || got.Reason.ExporterDown() {
		got.cause = called
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isMember(to.Host, &result) {
		got.Fail(probe.Errorf(probe.NoAddress, "%s is %s in the peer list of %s", order.Peer, result.Node,
			r.rack.Hosts[from.Host].Name))
	}
	if got.Reason.ExporterDown() {
		got.Message = fmt.Sprintf("%s cannot call %s: %s", r.rack.Hosts[from.Host].Name, order.Peer, got.Message)
	}
	return got
}

// isMember reports whether the peer that answered is the host that was meant. A restart changes
// a host's instance, so a node name that no other host has counts too.
func (r *run) isMember(host int, result *peer.OrderResult) bool {
	return result.Instance == "" || result.Instance == r.members[host].Instance ||
		result.Node == r.rack.Hosts[host].Name
}
