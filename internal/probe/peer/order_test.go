package peer

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// takingHost also takes orders.
type takingHost struct {
	recordingHost
	inventory Inventory
	carryOut  func(context.Context, Order) OrderResult
}

func (h *takingHost) Inventory(context.Context, Question) Inventory { return h.inventory }
func (h *takingHost) CarryOut(ctx context.Context, order Order) OrderResult {
	return h.carryOut(ctx, order)
}

func startTaker(t *testing.T, h *takingHost) (*Client, *Responder, string) {
	h.ended = make(chan uint64, 10)
	client := newClient(t, withToken(t, "secret"))
	responder := NewResponder(client.Credentials, nil, h, log.NewNopLogger())
	return client, responder, serve(t, responder)
}

func TestOrdersNeedTheCredentials(t *testing.T) {
	_, _, address := startTaker(t, &takingHost{carryOut: func(context.Context, Order) OrderResult {
		t.Error("a stranger's order was carried out")
		return OrderResult{}
	}})
	stranger := newClient(t, withToken(t, "guess"))
	_, err := stranger.Order(t.Context(), address, Order{})
	wantReason(t, err, probe.Unauthorized)
	_, err = stranger.Inventory(t.Context(), address, Question{})
	wantReason(t, err, probe.Unauthorized)
}

func TestAServiceWithoutTheRoutesGivesNoInventory(t *testing.T) {
	client, address := start(t, &recordingHost{})
	_, err := client.Inventory(t.Context(), address, Question{})
	wantReason(t, err, probe.Protocol)
}

func TestAnOrderEndsWithItsConnectionOrItsTime(t *testing.T) {
	t.Parallel()
	began, ended := make(chan time.Duration, 2), make(chan error, 2)
	client, _, address := startTaker(t, &takingHost{carryOut: func(ctx context.Context, _ Order) OrderResult {
		deadline, _ := ctx.Deadline()
		began <- time.Until(deadline)
		<-ctx.Done()
		ended <- ctx.Err()
		return OrderResult{Reason: probe.Canceled}
	}})
	ctx, kill := context.WithCancel(t.Context())
	go func() {
		<-began
		kill()
	}()
	_, err := client.Order(ctx, address, Order{Duration: time.Hour})
	if wantReason(t, err, probe.Canceled); !errors.Is(<-ended, context.Canceled) {
		t.Error("the order outlasted its connection")
	}
	// The answer takes longer than any other exchange may.
	result, err := client.Order(t.Context(), address, Order{Duration: time.Hour, Sustained: true})
	if limit := <-began; err != nil || result.Reason != probe.Canceled || limit+exchangeTimeout > 10*time.Second || !errors.Is(<-ended, context.DeadlineExceeded) {
		t.Errorf("got %+v and %v, with a limit of %s", result, err, limit)
	}
}

func TestOnlyABurnInEscapesTheDutyCycles(t *testing.T) {
	client, responder, address := startTaker(t, &takingHost{carryOut: func(context.Context, Order) OrderResult { return OrderResult{} }})
	_, err := client.Order(t.Context(), address, Order{})
	if must(t, err); responder.limits.orders.paidUp.IsZero() {
		t.Error("an order was not charged")
	}
	responder.limits.orders.charge(time.Hour)
	responder.limits.duty[probe.Bandwidth].charge(time.Hour)
	for sustained, want := range map[bool]probe.Reason{false: probe.RateLimited, true: ""} {
		_, err := client.Order(t.Context(), address, Order{Sustained: sustained})
		wantReason(t, err, want)
		_, err = client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth, Sustained: sustained})
		wantReason(t, err, want)
	}
	if spec := (engine.Spec{Kind: probe.Latency, Sustained: true}).Capped(); spec.Sustained {
		t.Error("a latency probe can be sustained")
	}
	if spec := (engine.Spec{Kind: probe.Bandwidth, Sustained: true, Duration: time.Hour}).Capped(); spec.Lease() > 10*time.Second {
		t.Errorf("a slice has a lease of %s", spec.Lease())
	}
}

func TestTheLargestInventoryArrivesAsText(t *testing.T) {
	const foreign = "a\x1b[2Jb"
	reading := &probe.PortReading{Counts: map[probe.LoadCount]uint64{}, ErrorLimit: 1.0 / 3, Adapter: probe.Heat{Celsius: 61.125, Limit: 105}, Module: probe.Heat{Celsius: 61.125, Limit: 75}}
	for _, name := range probe.LoadCounts() {
		reading.Counts[name] = 1 << 63
	}
	h := &takingHost{inventory: Inventory{Node: foreign, Listed: make([]bool, MaxIntroduced)}}
	for range probe.MaxInventoryPorts {
		name := foreign + strings.Repeat("x", 48)
		h.inventory.Ports = append(h.inventory.Ports, probe.InventoryPort{
			ID: host.PortID{Device: name}, Rail: name, Switch: link.SwitchIDs{Measured: name, Declared: name}, SwitchName: name, Obstacle: name, Declines: "new", Reading: reading,
			Seat: host.Seat{Slot: foreign, Label: foreign},
		})
	}
	client, _, address := startTaker(t, h)
	got, err := client.Inventory(t.Context(), address, Question{})
	must(t, err)
	last := got.Ports[probe.MaxInventoryPorts-1]
	if all := got.Node + last.ID.Device + last.Rail + last.Switch.Measured + last.Switch.Declared + last.SwitchName + last.Obstacle + last.Seat.Slot + last.Seat.Label; strings.Contains(all, "\x1b") || last.Declines != probe.Unsupported {
		t.Errorf("got %q and %+v", got.Node, last)
	}
}
