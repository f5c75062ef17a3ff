package peer

import (
	"slices"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

type holdingHost struct {
	recordingHost
	requests chan incident.HoldRequest
}

func (h *holdingHost) Hold(request incident.HoldRequest) incident.HoldReceipt {
	h.requests <- request
	return incident.HoldReceipt{Node: "gpu001", Matched: true, Switches: []string{"leaf\x1b"}}
}

func TestOnlyAValidHoldWithTheTokenIsTaken(t *testing.T) {
	holder := &holdingHost{requests: make(chan incident.HoldRequest, 10)}
	client := newClient(t, withToken(t, "secret"))
	address := serve(t, NewResponder(client.Credentials, nil, holder, log.NewNopLogger()))
	for _, stranger := range []Files{{}, withToken(t, "another")} {
		_, err := newClient(t, stranger).Hold(t.Context(), address, incident.HoldRequest{Duration: time.Hour})
		wantReason(t, err, probe.Unauthorized)
	}
	for _, invalid := range []incident.HoldRequest{
		{Duration: 25 * time.Hour}, {Duration: -1}, {Names: []string{""}},
		{Names: slices.Repeat([]string{"x"}, incident.MostHoldNames+1)},
	} {
		_, err := client.Hold(t.Context(), address, invalid)
		wantReason(t, err, probe.Protocol)
	}
	receipt, err := client.Hold(t.Context(), address, incident.HoldRequest{Duration: time.Hour, By: "ann\n"})
	must(t, err)
	if got := <-holder.requests; got.By != "ann\ufffd from 127.0.0.1" || len(holder.requests) > 0 || receipt.Switches[0] != "leaf\ufffd" {
		t.Errorf("the host was asked %+v, and the receipt is %+v", got, receipt)
	}
}
