//go:build system

package verbs

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestInfiniBandConnection(t *testing.T) {
	library := loadStandIn(t)
	near, far := defaults(), defaults()
	near.PKey, near.ServiceLevel, far.PKey = 0x8005, 3, 0x0005
	_, err := newPair(t, near, far).measure(t.Context(), probe.Bandwidth)
	harness.Must(t, err)

	got := map[string]int{}
	for line := range strings.Lines(library.journal()) {
		got[strings.TrimSpace(line)]++
	}
	want := map[string]int{
		"near mr length=1048576 write=0 read=0 relaxed=1":         1,
		"far mr length=1048576 write=1 read=1 relaxed=1":          1,
		"near init port=1 pkey_index=2":                           4,
		"far init port=2 pkey_index=1":                            4,
		"near rtr port=1 dlid=700 sl=3 global=0 mtu=2048 reads=8": 4,
		"far rtr port=2 dlid=3 sl=3 global=0 mtu=2048 reads=8":    4,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	if held := library.objects(); held != 0 {
		t.Errorf("%d objects outlive the probe", held)
	}
}

func TestPartitionThatThePeerLacks(t *testing.T) {
	library := loadStandIn(t)
	near := defaults()
	near.PKey = 0x8005
	if _, err := newPair(t, near, defaults()).measure(t.Context(), probe.Latency); probe.ReasonOf(err) != probe.NoPartition {
		t.Errorf("got %v, want the reason %s", err, probe.NoPartition)
	}
	library.awaitNothingHeld(t)
}

func TestAdapterThatGivesUp(t *testing.T) {
	library := loadStandIn(t)
	library.cut(1)
	defer library.cut(0)
	if _, err := newPair(t, defaults(), defaults()).measure(t.Context(), probe.Latency); !errors.Is(err, verbs.ErrNoAnswer) || probe.ReasonOf(err) != probe.Unreachable {
		t.Errorf("got %v, want the reason %s", err, probe.Unreachable)
	}
	library.awaitNothingHeld(t)
}

func TestFasterThanTheWire(t *testing.T) {
	loadStandIn(t)
	p := newPair(t, defaults(), defaults())
	p.port.Rate = link.NewRate(1, link.SDR)
	p.client.Duration = 200 * time.Millisecond
	if result, err := p.measure(t.Context(), probe.Bandwidth); probe.ReasonOf(err) != probe.Implausible || result != (probe.Result{}) {
		t.Errorf("got %v, %v; want no result and the reason %s", result, err, probe.Implausible)
	}
}

func TestOpeningADeviceDoesNotReadCPUInfo(t *testing.T) {
	library := loadStandIn(t)
	_, err := newPair(t, defaults(), defaults()).measure(t.Context(), probe.Latency)
	harness.Must(t, err)
	if reads := library.cpuinfoReads(); reads != 0 {
		t.Errorf("the provider would have read /proc/cpuinfo %d times", reads)
	}
}

func TestDevicesAreListedOnceAndClosedAfterEachProbe(t *testing.T) {
	library := loadStandIn(t)
	p := newPair(t, defaults(), defaults())
	for _, kind := range []probe.Kind{probe.Latency, probe.Bandwidth, probe.Latency} {
		_, err := p.measure(t.Context(), kind)
		harness.Must(t, err)
		library.awaitNothingHeld(t)
	}
	if listings := library.listings(); listings != 2 {
		t.Errorf("two devices were listed %d times", listings)
	}
}

func TestLoopReachesFullMessagesWithoutAllocating(t *testing.T) {
	library := loadStandIn(t)
	p := newPair(t, defaults(), defaults())
	p.client.Duration = 300 * time.Millisecond
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := p.measure(t.Context(), probe.Bandwidth)
	runtime.ReadMemStats(&after)
	harness.Must(t, err)
	if size := library.largest(); size != engine.MaxMessage {
		t.Errorf("messages grew to %d bytes, want %d", size, engine.MaxMessage)
	}
	// Setting up the session allocates; the loop must add nothing to that. (It does
	// under the race detector, which empties purego's sync.Pool at random.)
	messages := uint64(result.Write.BytesPerSecond * p.client.Duration.Seconds() / engine.MaxMessage)
	if allocations := after.Mallocs - before.Mallocs; allocations > 3000 {
		t.Errorf("%d allocations for about %d messages each way", allocations, messages)
	}
}

func TestEveryFailureGivesBackWhatItTook(t *testing.T) {
	library := loadStandIn(t)
	p := newPair(t, defaults(), defaults())
	const steps = 2 * (4 + 4*4) // at each end: four objects, and four queue pairs of four steps
	for step := int32(1); step <= steps+1; step++ {
		library.reset(step)
		want := probe.Resources
		if step > steps {
			want = ""
		}
		if _, err := p.measure(t.Context(), probe.Bandwidth); probe.ReasonOf(err) != want {
			t.Errorf("with step %d failing: got %v, want the reason %q", step, err, want)
		}
		library.awaitNothingHeld(t)
	}
}

func TestHungVerbsCall(t *testing.T) {
	library := loadStandIn(t)
	p := newPair(t, defaults(), defaults())
	library.hang(1)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := p.measure(ctx, probe.Latency)
	library.hang(0)
	if probe.ReasonOf(err) != probe.Canceled {
		t.Errorf("got %v, want the reason %s", err, probe.Canceled)
	}
	_, err = p.measure(t.Context(), probe.Latency)
	harness.Must(t, err)
	library.awaitNothingHeld(t)
}
