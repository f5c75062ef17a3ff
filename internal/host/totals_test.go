package host_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

func TestTheRiseOfATotal(t *testing.T) {
	at := func(value uint64) host.Total { return host.Total{Value: value, OK: true, Saturated: value == 65535} }
	sum := func(value uint64) host.Total { return host.Total{Value: value, OK: true, IsSum: true} }
	ofNetdev := host.Total{Value: 900, OK: true, FromNetdev: true}
	for name, c := range map[string]struct {
		before, after host.Total
		want          host.Rise
	}{
		"it rests":               {at(4), at(4), host.Rise{OK: true}},
		"it rises":               {at(4), at(9), host.Rise{OK: true, Count: 5}},
		"it is reset and rises":  {at(9), at(2), host.Rise{OK: true, Count: 2, Reset: true}},
		"part of a sum is reset": {sum(9000), sum(8000), host.Rise{OK: true, Reset: true}},
		"a sum rises":            {sum(9000), sum(9005), host.Rise{OK: true, Count: 5}},
		"it fills":               {at(0), at(65535), host.Rise{OK: true, Count: 65535, Filled: true}},
		"it was full":            {at(65535), at(65535), host.Rise{OK: true, Stuck: true}},
		"a full one is reset":    {at(65535), at(0), host.Rise{OK: true, Reset: true}},
		"it is found full":       {host.Total{}, at(65535), host.Rise{}},
		"it is not read again":   {at(4), host.Total{}, host.Rise{}},
		"the interface is back":  {at(0), ofNetdev, host.Rise{}},
		"the interface is gone":  {ofNetdev, at(7), host.Rise{}},
	} {
		if got := c.after.RiseSince(c.before); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheInterfacesCountsWinOnlyOnEthernet(t *testing.T) {
	port := host.Port{
		Counters: []host.Counter{
			{Name: "symbol_error", Value: 65535, Saturated: true}, {Name: "port_rcv_errors", Value: 1},
			{Name: "link_downed", Value: 2}, {Name: "port_xmit_discards", Value: 3},
		},
		Netdev: host.Netdev{CarrierLosses: host.Read[uint64](20), Statistics: []host.Counter{
			{Name: "rx_pcs_symbol_err_phy", Value: 40}, {Name: "rx_crc_errors_phy", Value: 10},
			{Name: "rx_discards_phy", Value: 30},
		}},
	}
	for layer, want := range map[link.Layer][5]uint64{
		link.InfiniBand: {65535, 1, 2, 3, 1},
		link.Ethernet:   {40, 10, 20, 30, 0},
	} {
		port.Layer = layer
		totals := port.Totals()
		got := [5]uint64{
			totals.SymbolErrors.Value, totals.ReceiveErrors.Value, totals.LinkLosses.Value, totals.Discards.Value,
			uint64(len(totals.StuckErrorFiles())),
		}
		if got != want {
			t.Errorf("on %s: got %v, want %v", layer, got, want)
		}
	}
}

func TestNoOtherCounterStandsInForLostStatistics(t *testing.T) {
	port := host.Port{
		Layer:    link.Ethernet,
		Counters: []host.Counter{{Name: "port_rcv_errors"}},
		Netdev:   host.Netdev{StatisticsLost: true},
	}
	if total := port.Totals().ReceiveErrors; total.OK {
		t.Errorf("got %+v, want no total", total)
	}
}

func TestResettingOneMemberOfABondCountsNoErrors(t *testing.T) {
	errorsOfBond := func(sum uint64) host.Total {
		port := host.Port{Layer: link.Ethernet, Netdev: host.Netdev{
			Members:    []host.BondMember{{Name: "eth0"}, {Name: "eth1"}},
			Statistics: []host.Counter{{Name: "rx_crc_errors_phy", Value: sum}},
		}}
		return port.Totals().ReceiveErrors
	}
	if rise := errorsOfBond(5000).RiseSince(errorsOfBond(5200)); rise.Count != 0 {
		t.Errorf("got %+v, want no errors", rise)
	}
}
