package physical

import (
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/watch"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// bench is a host with one NVIDIA port, on a simulated clock.
type bench struct {
	t       *testing.T
	host    *host.Host
	port    *host.Port
	adapter *registers.Device
	access  Access
	source  monitor.Source
}

func onBench(t *testing.T, test func(*bench)) {
	sysfs := t.TempDir()
	harness.Must(t, os.MkdirAll(sysfs+"/class/infiniband/mlx5_0/ports/1", 0o700))
	harness.SetPort(t, sysfs, "mlx5_0", "lid", "0x5")
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, adapter: registers.Adapter(registers.Healthy()), host: &host.Host{Devices: []host.Device{{
			Name: "mlx5_0", Responsive: true, Identity: host.Identity{Driver: "mlx5_core", PCIAddress: "0000:05:00.0"},
			Ports: []host.Port{{ID: host.PortID{Device: "mlx5_0", Number: 1}, Layer: link.InfiniBand, State: host.Read(link.Active)}},
		}}}}
		b.port = &b.host.Devices[0].Ports[0]
		b.access = Access{Sysfs: sysfs, InBand: sweep.Access{Ports: registers.Wire(b.adapter.Datagram), Limits: mad.Limits{Outstanding: 4, Timeout: time.Second}}}
		test(b)
	})
}

func (b *bench) Links(context.Context) (*host.Host, error) { return b.host, nil }
func (b *bench) JudgeSoon()                                {}

func (b *bench) run(source monitor.Source) {
	b.source = source
	go source.Run(b.t.Context()) //nolint:errcheck // It is always nil.
	b.t.Cleanup(func() { time.Sleep(time.Minute) })
}

func (b *bench) start() { b.run(NewSource(b.access, b, time.Minute, log.NewNopLogger())) }

func (b *bench) addFwctl(use func(string, func(fwctl.Device)) error) {
	node := filepath.Join(b.access.Sysfs, "class/fwctl/fwctl0")
	harness.Must(b.t, os.MkdirAll(node+"/0000:05:00.0", 0o700))
	harness.Must(b.t, os.Symlink("0000:05:00.0", node+"/device"))
	b.access.Fwctl = use
}

// after judges every five seconds for so long, and returns the last evidence.
func (b *bench) after(d time.Duration) (e *monitor.Evidence) {
	for end := time.Now().Add(d); ; time.Sleep(5 * time.Second) {
		e = &monitor.Evidence{Evidence: node.Evidence{Host: b.host}}
		if b.source.AddTo(e); !time.Now().Before(end) {
			return e
		}
	}
}

func (b *bench) expect(d time.Duration, want string) {
	b.t.Helper()
	var got []string
	for _, answer := range b.after(d).PHY {
		words := []string{answer.Member, string(answer.Gap)}
		if r := answer.Reading; r != nil {
			words = append(words, r.Module.Serial, fmt.Sprint(len(r.Counts), " counts"))
			if reason := r.LastDown.Reason(); reason != 0 {
				words = append(words, reason.String())
			}
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if strings.Join(got, "; ") != want {
		b.t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheBudgetOfAnHour(t *testing.T) {
	onBench(t, func(b *bench) {
		b.start()
		b.expect(time.Hour-5*time.Second, "SN42 31 counts")
		if queries := b.adapter.Queries(); queries != 60*11 {
			t.Errorf("%d queries", queries)
		}
	})
}

func TestASilentDeviceIsLeftAloneEvenIfItsLinkFlaps(t *testing.T) {
	onBench(t, func(b *bench) {
		b.adapter.Silent = true
		b.start()
		for losses := range uint64(4 * 60) {
			b.port.Counters = []host.Counter{{Name: "link_downed", Value: losses}}
			b.after(time.Minute)
		}
		b.expect(0, "silent")
		if queries := b.adapter.Queries(); queries > 30 {
			t.Errorf("%d queries in four hours", queries)
		}
		b.adapter.Change(func() { b.adapter.Silent = false })
		b.expect(watch.LongestRest+time.Minute, "SN42 31 counts")
	})
}

func TestADeadLinkKeepsItsCableAndNothingElse(t *testing.T) {
	onBench(t, func(b *bench) {
		registers.Put[uint8](b.adapter.Ports[1], registers.LastDown, 0x07, 2)
		b.start()
		b.expect(5*time.Second, "SN42 31 counts high bit error rate")
		b.port.State = host.Read(link.Down)
		b.expect(0, "pending SN42 0 counts")
		b.expect(time.Hour, "link_down SN42 0 counts")
	})
}

func TestFwctlTellsWhyALinkIsDown(t *testing.T) {
	onBench(t, func(b *bench) {
		b.addFwctl(func(_ string, work func(fwctl.Device)) error { work(b.adapter.Ioctl); return nil })
		b.start()
		b.expect(5*time.Second, "SN42 31 counts")
		b.adapter.Change(func() {
			registers.Put[uint8](b.adapter.Ports[1], registers.LastDown, 0x07, 23)
			registers.Put[uint8](b.adapter.Ports[1], registers.Module, 0x04, 0x40)
		})
		b.port.State = host.Read(link.Down)
		b.expect(15*time.Second, "SN42 0 counts cable unplugged")
	})
}

func TestAClosedFwctlNodeLeavesTheWayInBand(t *testing.T) {
	onBench(t, func(b *bench) {
		b.addFwctl(func(string, func(fwctl.Device)) error { return fs.ErrPermission })
		b.start()
		b.expect(5*time.Second, "SN42 31 counts")
	})
}

func TestAStuckDriverHoldsOneReading(t *testing.T) {
	onBench(t, func(b *bench) {
		var calls atomic.Int32
		b.addFwctl(func(_ string, work func(fwctl.Device)) error {
			if calls.Add(1) > 1 {
				<-b.t.Context().Done()
			}
			work(b.adapter.Ioctl)
			return nil
		})
		b.start()
		if b.expect(time.Hour, "silent SN42 0 counts"); calls.Load() != 2 {
			t.Errorf("%d calls", calls.Load())
		}
	})
}

func TestOtherVendorsGetNoRegisterQuery(t *testing.T) {
	onBench(t, func(b *bench) {
		b.host.Devices[0].Driver = "hfi1"
		b.start()
		if b.expect(time.Minute, "unsupported"); b.adapter.Queries() > 0 {
			t.Error("it was asked")
		}
	})
}

func TestEachMemberOfABondHasItsModule(t *testing.T) {
	onBench(t, func(b *bench) {
		memory := registers.Memory{}
		memory.Page(0x50, 0)[0] = 0x11
		copy(memory.Page(0x50, 0)[196:], "SN7")
		b.access.Ethtool, b.port.Layer = memory.Dial, link.Ethernet
		b.port.Netdev = host.Netdev{Name: "bond0", Members: []host.BondMember{{Name: "eth0", Up: true}, {Name: "eth1", Up: true}}}
		b.start()
		b.expect(5*time.Second, "eth0 SN7 0 counts; eth1 SN7 0 counts")
	})
}

func TestTransmitWaitNeverChangesWidth(t *testing.T) {
	for name, c := range map[string]struct {
		wide bool
		want []string
	}{
		"wide, silent for a while":   {true, []string{"none", "wide", "none", "wide"}},
		"the device has no such one": {false, []string{"none", "narrow"}},
	} {
		onBench(t, func(b *bench) {
			started := time.Now()
			b.access.InBand.Ports = registers.Wire(func(request []byte) []byte {
				reply := slices.Clone(request)
				if reply[3], reply[64+2] = 0x81, 0x12; c.wide {
					reply[64+7] = 0x40
				}
				binary.BigEndian.PutUint64(reply[64+168:], 1<<40)
				if age := time.Since(started); age < 3*time.Second || age > 10*time.Minute && age < 15*time.Minute {
					return nil
				}
				return reply
			})
			b.run(NewTransmitWait(b.access))
			var served []string
			for range 720 {
				counter, known := b.after(5*time.Second).Widened(b.port.ID, host.Counter{Name: "port_xmit_wait", Value: 7})
				served = append(served, map[string]string{"7 true": "narrow", "1099511627776 true": "wide"}[fmt.Sprint(counter.Value, " ", known)])
				if !known {
					served[len(served)-1] = "none"
				}
			}
			if served = slices.Compact(served); !slices.Equal(served, c.want) {
				t.Errorf("%s: got %q, want %q", name, served, c.want)
			}
		})
	}
}

// busyPorts lends its ports only from a certain time on, as when a sweep has them until then.
type busyPorts struct {
	sweep.Ports
	until time.Time
}

func (p busyPorts) Use(ctx context.Context, id host.PortID, work func(mad.Transport) error) error {
	select {
	case <-time.After(time.Until(p.until)):
		return p.Ports.Use(ctx, id, work)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAReadingWaitsForASweep(t *testing.T) {
	onBench(t, func(b *bench) {
		b.access.InBand.Ports = busyPorts{b.access.InBand.Ports, time.Now().Add(32 * time.Second)}
		b.start()
		b.expect(30*time.Second, "pending")
		b.expect(5*time.Second, "SN42 31 counts")
	})
}

func TestASweepDoesNotMakeTheWaitCounterNarrow(t *testing.T) {
	onBench(t, func(b *bench) {
		b.access.InBand.Ports = busyPorts{b.access.InBand.Ports, time.Now().Add(time.Hour)}
		b.run(NewTransmitWait(b.access))
		narrow := host.Counter{Name: "port_xmit_wait", Value: 7}
		if counter, served := b.after(5*time.Minute).Widened(b.port.ID, narrow); served {
			t.Errorf("%+v is served", counter)
		}
	})
}
