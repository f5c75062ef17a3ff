package sweep

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// watched is a running Neighbors, with the port that it is told about.
type watched struct {
	*fakeFabric
	neighbors *Neighbors
	device    *host.Device
	port      *host.Port
	log       bytes.Buffer
}

func watching(t *testing.T, test func(*testing.T, *watched)) {
	synctest.Test(t, func(t *testing.T) {
		w := &watched{fakeFabric: fatTree(t, 2, 1)}
		w.device = &w.host().Devices[0]
		w.port = &w.device.Ports[0]
		w.neighbors = NewNeighbors(w.access(), w.fakeFabric, log.NewLogfmtLogger(&w.log))
		ctx, cancel := context.WithCancel(t.Context())
		go w.neighbors.Run(ctx) //nolint:errcheck // It is always nil.
		test(t, w)
		cancel()
		time.Sleep(time.Second)
	})
}

// now is what a judgement would be given at this moment.
func (w *watched) now() string {
	for _, answer := range w.neighbors.follow(&host.Host{Devices: []host.Device{*w.device}}) {
		switch {
		case answer.Port != w.port.ID:
		case answer.Cable.Neighbor.GUID == 0:
			return string(answer.Gap)
		default:
			return fmt.Sprintf("%s, %s%s", answer.Cable.Neighbor, answer.Cable.Enabled().Mode(), answer.Gap)
		}
	}
	return ""
}

// after judges every ten seconds, as the monitor does, for so long.
func (w *watched) after(d time.Duration) string {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(min(10*time.Second, time.Until(end))) {
		w.now()
	}
	synctest.Wait()
	return w.now()
}

func expect(t *testing.T, when, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", when, got, want)
	}
}

func TestAnswersDoNotOutliveTheirTraining(t *testing.T) {
	for name, retrain := range map[string]func(*watched){
		"the link was seen down": func(w *watched) {
			w.port.State = host.Read(link.Down)
			expect(w.t, "down", w.now(), "link_down")
			w.port.State = host.Read(link.Active)
		},
		"only the loss counter shows it": func(w *watched) { w.port.Counters = []host.Counter{{Name: "link_downed", Value: 1}} },
		"the rate changed": func(w *watched) {
			w.change(func() { w.local["mlx5_0"].ports[1].edit(edits{35: 0x27}) })
			w.port.Rate = link.NewRate(4, link.DDR)
		},
	} {
		t.Run(name, func(t *testing.T) {
			watching(t, func(t *testing.T, w *watched) {
				expect(t, "at first", w.after(time.Second), "leaf-0 port 1, 4X QDR")
				w.change(func() { connect(w.local["mlx5_0"], 1, w.named("spine-0"), 3) })
				retrain(w)
				expect(t, "retrained", w.now(), "pending")
				expect(t, "asked again", w.after(time.Second), "spine-0 port 3, 4X QDR")
			})
		})
	}
}

func TestSilenceBacksOffAndIsLoggedOnce(t *testing.T) {
	watching(t, func(t *testing.T, w *watched) {
		w.change(func() { w.named("leaf-0").silent = true })
		expect(t, "silent", w.after(2*time.Hour), "silent")
		const rounds, perRound = 12, 3 + attempts // Three queries are answered locally.
		if w.sent > rounds*perRound || strings.Count(w.log.String(), "\n") != 1 {
			t.Errorf("%d queries in two hours, and this log:\n%s", w.sent, &w.log)
		}
		w.change(func() { w.named("leaf-0").silent = false })
		expect(t, "answering again", w.after(watch.LongestRest), "leaf-0 port 1, 4X QDR")
	})
}

func TestRefreshKeepsAnAnswerUnlessTheLinkChanged(t *testing.T) {
	watching(t, func(t *testing.T, w *watched) {
		w.after(time.Second)
		leaf := w.named("leaf-0")
		w.change(func() { leaf.name = "renamed" })
		expect(t, "renamed", w.after(refreshInterval), "renamed port 1, 4X QDR")
		w.change(func() { leaf.silent = true })
		expect(t, "silent", w.after(2*refreshInterval), "renamed port 1, 4X QDR")
		w.change(leaf.ports[1].unplug)
		expect(t, "unplugged", w.after(2*refreshInterval), "link_down")
	})
}

func TestGaps(t *testing.T) {
	for want, spoil := range map[string]func(*watched){
		"no_library":       func(w *watched) { w.openErr = mad.ErrNoLibrary },
		"no_access":        func(w *watched) { w.openErr = mad.ErrNoAccess },
		"unsupported":      func(w *watched) { w.openErr = mad.ErrNoManagement },
		"virtual_function": func(w *watched) { w.device.VirtualFunction = true },
		"":                 func(w *watched) { w.port.Layer = link.Ethernet },
		// A kernel prints a speed that it does not know as SDR.
		"leaf-0 port 1, rate_mismatch": func(w *watched) { w.port.Rate = link.NewRate(4, link.SDR) },
	} {
		watching(t, func(t *testing.T, w *watched) {
			spoil(w)
			expect(t, "gap", w.after(time.Second), want)
		})
	}
}

func TestSurveyReadsASwitchPortByItsPortZero(t *testing.T) {
	f := fatTree(t, 1, 1)
	f.named("leaf-0").ports[1].edit(edits{56: 0x09, 62: 0x8f, 63: 0x0f}) // XDR is enabled, and NDR active.
	h := f.host()
	h.Devices[0].Ports[0].Rate = link.NewRate(4, link.NDR)
	access := f.access()
	access.Names = func() Names { names, _ := parseNames(f.named("leaf-0").guid.String() + " rack 7"); return names }
	neighbors := NewNeighbors(access, reading{h}, log.NewNopLogger())
	if err := neighbors.Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	cable := neighbors.follow(h)[0].Cable
	want := link.Neighbor{Name: "rack 7", GUID: f.named("leaf-0").guid, Port: 1}
	if cable.Neighbor != want || cable.Enabled().Mode() != "4X XDR" || cable.Active.Mode() != "4X NDR" {
		t.Errorf("%v runs at %v and should at %v", cable.Neighbor, cable.Active, cable.Enabled())
	}
}

func TestAFlappingLinkDoesNotUndoTheBackOff(t *testing.T) {
	watching(t, func(t *testing.T, w *watched) {
		w.change(func() { w.named("leaf-0").silent = true })
		for losses := range uint64(120) {
			w.port.Counters = []host.Counter{{Name: "link_downed", Value: losses}}
			w.after(time.Minute)
		}
		expect(t, "silent", w.now(), "silent")
		const rounds, perRound = 12, 3 + attempts
		if w.sent > rounds*perRound {
			t.Errorf("%d queries in two hours", w.sent)
		}
	})
}

func TestALateDeviceKeepsItsNeighbor(t *testing.T) {
	watching(t, func(t *testing.T, w *watched) {
		w.after(time.Second)
		w.device.Responsive = false
		expect(t, "late", w.now(), "leaf-0 port 1, 4X QDR")
	})
}
