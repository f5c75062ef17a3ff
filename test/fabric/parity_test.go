//go:build fabric

package fabric

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var (
	topologyFile = flag.String("topology", "", "ibnetdiscover output of a healthy fabric, to compare and benchmark on instead of the generated fat tree")
	adapterID    = regexp.MustCompile(`(?m)^(?:Ca|Hca)\s+\d+\s+"([^"]+)"`)
)

// healthyFabric is the fat tree, or the file of -topology seen from its first adapter.
func healthyFabric(t testing.TB) *simulator {
	if *topologyFile == "" {
		return managed(t, fatTree(8, 4, 8).String())
	}
	content, err := os.ReadFile(*topologyFile)
	harness.Must(t, err)
	adapter := adapterID.FindSubmatch(content)
	if adapter == nil {
		t.Fatalf("%s has no adapter", *topologyFile)
	}
	s := simulate(t, strings.NewReplacer("xNDR", "xHDR", "xXDR", "xHDR").Replace(string(content))) // The simulator stops at HDR.
	s.host = string(adapter[1])
	s.manage(s.host, "SUBNET UP")
	return s
}

// matches formats the groups of each match, sorted.
func matches(pattern, format, text string) (list []string) {
	expression := regexp.MustCompile(pattern)
	for _, match := range expression.FindAllStringSubmatchIndex(text, -1) {
		list = append(list, string(expression.ExpandString(nil, format, text, match)))
	}
	return sorted(list...)
}

func TestTopologyEqualsThatOfInfinibandDiags(t *testing.T) {
	t.Parallel()
	s := healthyFabric(t)
	const nodeLine = `(0x\w+) ports (\d+) "(.*)"`
	var hosts, switches, ends []string
	for _, n := range s.list(0, "hosts").Hosts {
		hosts = append(hosts, fmt.Sprint(n.GUID, " ", n.Ports, " ", n.Name))
	}
	equal(t, "hosts", matches(nodeLine, "$1 $2 $3", s.diag("ibhosts")), sorted(hosts...))
	for _, n := range s.list(0, "switches").Switches {
		switches = append(switches, fmt.Sprint(n.GUID, " ", n.Ports, " ", n.Name))
	}
	equal(t, "switches", matches(nodeLine, "$1 $2 $3", s.diag("ibswitches")), sorted(switches...))

	// iblinkinfo shows port GUIDs, so LIDs stand for the nodes here.
	laneRates := map[string]string{"SDR": "2.5", "DDR": "5.0", "QDR": "10.0", "FDR": "14.0625", "EDR": "25.78125", "HDR": "53.125"}
	links := s.list(0, "links").Links
	for _, l := range links {
		for i, near := range l.Ends {
			far := l.Ends[1-i]
			ends = append(ends, fmt.Sprintf("%s %d:%d %dX %s %s %d:%d %s", near.Name, near.LID, near.Port,
				l.Rate.Lanes, laneRates[l.Rate.Speed], strings.Replace(l.State, "ACTIVE", "Active", 1), far.LID, far.Port, far.Name))
		}
	}
	const linkLine = `" *(.*)" +(\d+) +(\d+)\[.*\] ==\( *(\d+X) +([\d.]+) Gbps +(\w+)/.*==> +0x\w+ +(\d+) +(\d+)\[.*\] "(.*)"`
	equal(t, "links", matches(linkLine, "$1 $2:$3 $4 $5 $6 $7:$8 $9", s.diag("iblinkinfo", "-l")), sorted(ends...))
	if t.Logf("%d hosts, %d switches, %d links", len(hosts), len(switches), len(links)); len(hosts) == 0 || len(links) == 0 {
		t.Error("the fabric is empty")
	}
}

// counters are in the order of the PortCounters attribute's errors, then wait and traffic.
var counters = []struct{ file, metric, field string }{
	{"symbol_error", "symbol_error", "SymbolErrorCounter"},
	{"link_error_recovery", "link_error_recovery", "LinkErrorRecoveryCounter"},
	{"link_downed", "link_downed", "LinkDownedCounter"},
	{"port_rcv_errors", "port_errors_received", "PortRcvErrors"},
	{"port_rcv_remote_physical_errors", "port_receive_remote_physical_errors", "PortRcvRemotePhysicalErrors"},
	{"port_rcv_switch_relay_errors", "port_receive_switch_relay_errors", "PortRcvSwitchRelayErrors"},
	{"port_xmit_discards", "port_discards_transmitted", "PortXmitDiscards"},
	{"port_xmit_constraint_errors", "port_constraint_errors_transmitted", "PortXmitConstraintErrors"},
	{"port_rcv_constraint_errors", "port_constraint_errors_received", "PortRcvConstraintErrors"},
	{"local_link_integrity_errors", "local_link_integrity_errors", "LocalLinkIntegrityErrors"},
	{"excessive_buffer_overrun_errors", "excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors"},
	{"VL15_dropped", "vl15_dropped", "VL15Dropped"},
	{"port_xmit_wait", "port_transmit_wait", "PortXmitWait"},
	{"port_xmit_data", "port_data_transmitted_bytes", "PortXmitData"},
	{"port_rcv_data", "port_data_received_bytes", "PortRcvData"},
	{"port_xmit_packets", "port_packets_transmitted", "PortXmitPkts"},
	{"port_rcv_packets", "port_packets_received", "PortRcvPkts"},
}

const firstTrafficCounter = 13

func TestCountersEqualPerfquerys(t *testing.T) {
	t.Parallel()
	f := fatTree(2, 2, 2)
	s := managed(t, f.String())
	for i, counter := range counters {
		attribute, value := "PortCounters", i+2
		if i >= firstTrafficCounter {
			attribute, value = "PortCountersExtended", i<<40
		}
		s.do(`PerformanceSet "leaf-1"[2] %s.%s=%d`, attribute, counter.field, value)
	}
	s.do(`PerformanceSet "leaf-1"[2] PortCounters.SymbolErrorCounter=65535`)

	// Queries for counters cross no host's cable but the first, so this port's stay as the one sweep left them.
	served := s.scrapeUntil(s.serve("--collector.fabric", "--fabric.interval=1h"), func(m harness.Metrics) error { return m.Is(1, "ib_fabric_sweep_success") })
	port := []string{"-G", f.guid("leaf-1"), "2"}
	narrow, wide := s.diag("perfquery", port...), s.diag("perfquery", append(port, "-x")...)
	labels := []string{"guid=" + f.guid("leaf-1"), "port=2"}
	for i, counter := range counters {
		source := narrow
		if i >= firstTrafficCounter {
			source = wide
		}
		want, err := strconv.ParseFloat(strings.Join(matches(counter.field+`:\.+(\d+)`, "$1", source), ""), 64)
		if err != nil || want == 0 {
			t.Fatalf("perfquery shows no %s:\n%s", counter.field, source)
		}
		if strings.HasSuffix(counter.metric, "_bytes") {
			want *= 4
		}
		harness.Must(t, served.Is(want, "ib_fabric_"+counter.metric+"_total", labels...))
	}
	harness.Must(t, served.Is(1, "ib_fabric_saturated"))
	harness.Must(t, served.Is(1, "ib_fabric_saturated", append(labels, "counter=symbol_error")...))
}
