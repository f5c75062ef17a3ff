package peer

import (
	"context"
	"net"
	"net/http"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const holdPath = "/peer/v1/hold"

// Holder is a Host that also takes holds for planned work.
type Holder interface {
	// Hold is given a valid request.
	Hold(incident.HoldRequest) incident.HoldReceipt
}

type (
	holdRequest incident.HoldRequest
	holdReceipt incident.HoldReceipt
)

// Hold has the exporter at a host:port address place or end holds.
func (c *Client) Hold(ctx context.Context, address string, request incident.HoldRequest) (incident.HoldReceipt, error) {
	var receipt holdReceipt
	err := c.request(ctx, address, holdPath, (*holdRequest)(&request), &receipt)
	if err == nil && receipt.Node == "" {
		err = probe.Errorf(probe.Protocol, "the answer is not that of an exporter that has read its host")
	}
	return incident.HoldReceipt(receipt), err
}

func takeHold(w http.ResponseWriter, call *http.Request, holder Holder) {
	var request incident.HoldRequest
	if err := readMessage(call.Body, (*holdRequest)(&request)); err != nil {
		refuse(w, nil, err)
		return
	}
	if err := request.Validate(); err != nil {
		refuse(w, nil, probe.Errorf(probe.Protocol, "%w", err))
		return
	}
	// The caller says who it is. Only its address is known.
	address, _, _ := net.SplitHostPort(call.RemoteAddr)
	request.By = text.Join(" ", request.By, "from "+address)
	receipt := holdReceipt(holder.Hold(request))
	respond(w, http.StatusOK, &receipt)
}

func (r *holdRequest) clean() {
	cleanNames(&r.By)
	cleanLists(r.Names)
}

func (r *holdReceipt) clean() {
	cleanNames(&r.Node)
	cleanLists(r.Unknown, r.Switches, r.Devices, r.CableIDs, r.Remaining)
}

func cleanLists(lists ...[]string) {
	for _, names := range lists {
		for i := range names {
			cleanNames(&names[i])
		}
	}
}
