package host

import (
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Total is how much a counter had counted when it was read. Absent is not zero.
type Total struct {
	Value uint64
	OK    bool
	// Saturated is true while the counter is stuck at its maximum.
	Saturated bool
	// FromNetdev is true when the port's network interface counted it, and not the RDMA device.
	FromNetdev bool
	// IsSum is true for a sum of counters that can be reset one at a time, such as those of a bond's members.
	IsSum bool
}

// TotalOf returns the named counter's total.
func TotalOf(counters []Counter, name string) Total {
	for _, counter := range counters {
		if counter.Name == name {
			return Total{Value: counter.Value, OK: true, Saturated: counter.Saturated}
		}
	}
	return Total{}
}

// Rise is what became of a total between two readings.
type Rise struct {
	// OK is false unless both readings came from the same counter. The other fields are then zero.
	OK bool
	// Count is the least that the counter can have counted. It is exact unless one of the flags below is set.
	Count uint64
	// Reset is true when the total dropped. What was counted between the first reading and the reset is lost.
	Reset bool
	// Filled is true when the counter reached its maximum between the readings.
	Filled bool
	// Stuck is true when it was at its maximum throughout, and so counted nothing.
	Stuck bool
}

// RiseSince compares a total with an earlier reading of it.
//
// After a reset, the new total is the rise, as in Prometheus: all of it was counted since the earlier reading.
// Taking the rise for zero would hide a bad cable at a site that clears its counters every minute.
// A sum that drops gives no rise, since its other parts may still hold all that they ever counted.
func (t Total) RiseSince(before Total) Rise {
	// One failed read of the interface must not turn all that it ever counted into a rise.
	sameCounter := t.OK && before.OK && t.FromNetdev == before.FromNetdev
	switch {
	case !sameCounter:
		return Rise{}
	case t.Value < before.Value && t.IsSum:
		return Rise{OK: true, Reset: true}
	case t.Value < before.Value:
		return Rise{OK: true, Count: t.Value, Reset: true}
	case t.Value == before.Value:
		return Rise{OK: true, Stuck: t.Saturated}
	}
	return Rise{OK: true, Count: t.Value - before.Value, Filled: t.Saturated}
}

// The files of counters/ that show damage on a link.
const (
	symbolErrorFile  = "symbol_error"
	receiveErrorFile = "port_rcv_errors"
	retrainFile      = "link_error_recovery"
)

// Totals are the counts by which one end of a link is judged, whatever its driver calls them.
type Totals struct {
	SymbolErrors, ReceiveErrors, Retrains Total
	LinkLosses, Discards                  Total
	// WideSymbolErrors stands in for SymbolErrors while that is full.
	WideSymbolErrors Total
	// Retries are the times that the transport had to send again, of PacketsSent. Only a host's port has these two.
	Retries, PacketsSent Total
}

// TotalsOf picks the totals from the counters that InfiniBand defines for every port, a host's or a switch's.
func TotalsOf(counters []Counter) Totals {
	return Totals{
		SymbolErrors:  TotalOf(counters, symbolErrorFile),
		ReceiveErrors: TotalOf(counters, receiveErrorFile),
		Retrains:      TotalOf(counters, retrainFile),
		LinkLosses:    TotalOf(counters, "link_downed"),
		Discards:      TotalOf(counters, "port_xmit_discards"),
	}
}

// Totals returns the port's totals.
//
// On Ethernet the interface's counts win, because a driver may leave their twins in counters/ at zero, and
// because they are too wide to fill. On InfiniBand only the symbol errors are used: IPoIB also loses its carrier
// when the subnet manager changes.
func (p *Port) Totals() Totals {
	totals := TotalsOf(p.Counters)
	totals.Retries = Retries.Total(p)
	totals.PacketsSent = PacketsSent.Total(p)
	if p.Layer == link.Ethernet {
		totals.SymbolErrors.preferStatistic(&p.Netdev, SymbolStatistics)
		totals.ReceiveErrors.preferStatistic(&p.Netdev, CRCStatistics)
		totals.Discards.preferStatistic(&p.Netdev, discardStatistics)
		totals.LinkLosses.prefer(p.Netdev.CarrierLosses)
	}
	// A count below the full one is not kept by this driver, or has been cleared.
	if wide := p.Netdev.WideSymbolErrors; totals.SymbolErrors.Saturated && wide.Value >= totals.SymbolErrors.Value {
		totals.WideSymbolErrors.prefer(wide)
	}
	return totals
}

// SymbolErrorsIn finds the count of symbol errors among an interface's ethtool statistics.
func SymbolErrorsIn(statistics []Counter) Reading[uint64] {
	return findAny(statistics, SymbolStatistics)
}

var discardStatistics = []string{"rx_discards_phy"}

// preferStatistic replaces the total with the first of the named statistics that the interface has. While those
// cannot be read the total is absent, so that it never switches to another counter and back.
func (t *Total) preferStatistic(netdev *Netdev, names []string) {
	if netdev.StatisticsLost {
		*t = Total{}
		return
	}
	t.prefer(findAny(netdev.Statistics, names))
	t.IsSum = t.FromNetdev && len(netdev.Members) > 1
}

// prefer replaces the total with the network interface's count, if there is one.
func (t *Total) prefer(netdev Reading[uint64]) {
	if netdev.OK {
		*t = Total{Value: netdev.Value, OK: true, FromNetdev: true}
	}
}

// StuckErrorFiles names the counters of damage that are at their maximum.
func (t Totals) StuckErrorFiles() (files []string) {
	if t.Retrains.Saturated {
		files = append(files, retrainFile)
	}
	if t.ReceiveErrors.Saturated {
		files = append(files, receiveErrorFile)
	}
	if t.SymbolErrors.Saturated {
		files = append(files, symbolErrorFile)
	}
	return files
}
