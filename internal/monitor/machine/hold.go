package machine

import (
	"context"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// Hold has the state file's memory place or end holds. Each name must be known. With an error, nothing changes.
func Hold(ctx context.Context, options Options, request incident.HoldRequest) (incident.HoldReceipt, error) {
	memory, err := options.readForOrder()
	if err != nil {
		return incident.HoldReceipt{}, err
	}
	holding := &state.Holding{HoldRequest: request, Given: time.Now()}
	memory.Holds.Advance(holding.Given)
	receipt := holding.Apply(memory)
	if len(receipt.Unknown) > 0 {
		return receipt, fmt.Errorf("no port, switch or cable is known as %q in %s",
			receipt.Unknown[0], options.StatePath)
	}
	if receipt.Node == "" {
		receipt.Node = options.NodeName
	}
	return receipt, options.give(ctx, state.Order{Node: memory.Node, Hold: holding})
}
