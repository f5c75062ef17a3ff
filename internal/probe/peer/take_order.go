package peer

import (
	"context"
	"net/http"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

func giveInventory(w http.ResponseWriter, request *http.Request, taker OrderTaker) {
	var question Question
	if err := readMessage(request.Body, &question); err != nil {
		refuse(w, nil, err)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), exchangeTimeout/2)
	defer cancel()
	inventory := taker.Inventory(ctx, question)
	respond(w, http.StatusOK, &inventory)
}

// takeOrder answers once the order has been carried out. The probe ends early
// if the command's connection does, and nothing of it outlasts the answer.
func (r *Responder) takeOrder(w http.ResponseWriter, request *http.Request, taker OrderTaker) {
	var order Order
	if err := readMessage(request.Body, &order); err != nil {
		refuse(w, nil, err)
		return
	}
	if !order.Sustained && !r.limits.orders.available() {
		refuse(w, nil,
			probe.Errorf(probe.RateLimited,
				"this exporter makes ordered probes for a quarter of the time at most, and has reached that limit"))
		return
	}
	if !r.limits.sessions.TryAcquire(1) {
		refuse(w, nil,
			probe.Errorf(probe.RateLimited, "this exporter is already in %d sessions, which is its limit", maxSessions))
		return
	}
	defer r.limits.sessions.Release(1)
	began := time.Now()
	// This fails only on a closed connection, where the answer fails too.
	_ = http.NewResponseController(w).SetWriteDeadline(began.Add(order.Limit() + exchangeTimeout))
	ctx, cancel := context.WithTimeout(request.Context(), order.Limit())
	defer cancel()
	result := taker.CarryOut(ctx, order)
	if !order.Sustained && mayHaveMovedData(&result) {
		r.limits.orders.charge(time.Since(began))
	}
	respond(w, http.StatusOK, &result)
}

// mayHaveMovedData is false for a path that is dead, and for a peer that never named its port.
func mayHaveMovedData(result *OrderResult) bool {
	switch result.Reason {
	case "", probe.Canceled, probe.Overlapped:
		return true
	case probe.Unreachable:
		return false
	default:
		return result.End != End{}
	}
}
