package collector

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestHardwareNames(t *testing.T) {
	for file, want := range map[string]string{
		"out_of_buffer":      "ib_hw_out_of_buffer_total",
		"ip4InOctets":        "ib_hw_ip4_in_octets_total",
		"RxUDP":              "ib_hw_rx_udp_total",
		"RxECNMrkd":          "ib_hw_rx_ecn_mrkd_total",
		"Nak Sequence Error": "ib_hw_nak_sequence_error_total",
		"SwLinkUp,32":        "ib_hw_sw_link_up_32_total",
		"errors_total":       "ib_hw_errors_total",
		"wait_ms":            "ib_hw_waitms_total",
		"active_qps":         "ib_hw_active_qps",
		"active_qp_count":    "ib_hw_active_qpcount",
	} {
		if got := hardwareMetric(file).Name; got != want {
			t.Errorf("%q is %s, want %s", file, got, want)
		}
	}
}

func scrapeOfFiles(t *testing.T, files ...string) string {
	t.Helper()
	port := host.Port{ID: host.PortID{Device: "dev", Number: 1}, HasCounters: true}
	for i, file := range files {
		port.HardwareCounters = append(port.HardwareCounters, host.Counter{Name: file, Value: uint64(i)})
	}
	port.Counters = port.HardwareCounters
	return scrapeText(t, &Samples{}, &monitor.Status{Host: &host.Host{Devices: []host.Device{{Name: "dev", Ports: []host.Port{port}}}}})
}

func TestCollidingAndUnlistedFiles(t *testing.T) {
	scrape := scrapeOfFiles(t, "rx_pkts", "RxPkts", "rx pkts", "symbol_error", "vl15_dropped", "port_new_event")
	for _, want := range []string{`ib_hw_rx_pkts_total{device="dev",port="1"} 1`, `ib_port_new_event_total{device="dev",port="1"} 5`} {
		if !strings.Contains(scrape, want) {
			t.Errorf("%s is not in:\n%s", want, scrape)
		}
	}
}

func TestAnyFileNamesGiveACleanScrape(t *testing.T) {
	word := rapid.SampledFrom([]string{"rx", "Rx", "RX", "active", "total", "count", "sum", "ms", "bits", "Gauge", "hours", "bytes", "32", "é", "\xff", "hw"})
	name := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(word, 1, 4).Draw(t, "words"), rapid.SampledFrom([]string{"", "_", " ", ","}).Draw(t, "joint"))
	})
	property.Check(t, func(r *rapid.T) { scrapeOfFiles(t, rapid.SliceOfNDistinct(name, 1, 12, rapid.ID).Draw(r, "files")...) })
}
