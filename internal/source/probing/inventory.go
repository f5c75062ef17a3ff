package probing

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// answeringNode adds the machine's readings, which the mesh does not have, to a node's inventory.
type answeringNode struct {
	*mesh.Node
	machine *machine.Machine
}

var (
	_ peer.OrderTaker = answeringNode{}
	_ peer.Holder     = answeringNode{}
)

// Hold implements peer.Holder.
func (n answeringNode) Hold(request incident.HoldRequest) incident.HoldReceipt {
	return n.machine.Store.Hold(request)
}

// Inventory implements peer.OrderTaker.
func (n answeringNode) Inventory(ctx context.Context, question peer.Question) peer.Inventory {
	status := n.machine.Latest()
	fresh := false
	if question.Readings {
		read, err := n.machine.Refresh(ctx)
		if err == nil && !read.Host.Hurried { // Otherwise the ports go without.
			status = read
			fresh = true
		}
	}
	inventory := n.Node.Inventory(ctx, question)
	inventory.Ports = status.Verdict.CompleteInventory(inventory.Ports, inventory.Transport == probe.RDMA)
	inventory.Problems = status.Verdict.InventoryProblems()
	if fresh {
		node.AddReadings(inventory.Ports, &status.Verdict, &status.Gathered.Gathered)
	}
	return inventory
}
