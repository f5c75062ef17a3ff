package field

import (
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestACardThatShowsNoDevice(t *testing.T) {
	newSite(t).sees("dead-card-driver-bound").raises("device_failed 0000:11:00.0")
	newSite(t).configure("ports: [{link_layer: InfiniBand, count: 4}]").sees("dead-card-driver-bound").raises("device_failed 0000:11:00.0")
	const fixture, function = "exclusive.before", "0000:41:00.0"
	gone := without(function + "/infiniband")
	newSite(t).sees(fixture, gone, without(function+"/net"), without(function+"/driver")).raises("driver_missing " + function)
	newSite(t).sees(fixture, gone, without(function+"/net")).raises("device_failed " + function)
	newSite(t).sees(fixture, gone).raises().says("RoCE may be off")
	newSite(t).sees(fixture, gone, without(function+"/net"), without(function+"/driver"), set(function+"/device", "0x1015")).raises()
	newSite(t).sees(fixture).sees(fixture, gone, without(function+"/net")).raises("device_missing mlx5_3")
}

func TestReadsThatKeepFailing(t *testing.T) {
	s := newSite(t).load(configOf(t, "port-reads-fail")).sees("port-reads-fail").serves(1, "ib_status_info", "status=unknown").says("input/output error")
	s.after(time.Minute).sees("port-reads-fail").raises("device_failed mlx5_1").serves(1, "ib_status_info", "status=critical")
	s.sees("port-reads-fail", set("state", "4: ACTIVE"), set("phys_state", "5: LinkUp"), set("rate", "400 Gb/sec (4X NDR)")).raises()
	for _, errno := range []syscall.Errno{syscall.EACCES, syscall.EMFILE, syscall.ENOMEM} {
		s := newSite(t).sees("port-reads-fail", fail("mlx5_1/ports/1/state", errno)).after(time.Hour).sees("port-reads-fail", fail("mlx5_1/ports/1/state", errno))
		if verdict := s.status.Verdict; verdict.Level != problem.LevelUnknown {
			t.Errorf("%v gives %s: %v", errno, verdict.Level, verdict.Problems)
		}
	}
}

func TestAMissingVerbsDevice(t *testing.T) {
	newSite(t).sees("verbs-device-missing").raises("verbs_missing mlx5_1").says("!load the ib_uverbs")
	newSite(t).sees("verbs-device-missing", without("infiniband_verbs")).raises().says("load the ib_uverbs")
}

func TestSiblingsByTheirPCIIds(t *testing.T) {
	newSite(t).sees("siblings-without-board-id").raises("link_outlier ionic_6", "link_outlier ionic_7")
	newSite(t).sees("siblings-without-board-id", without("/vendor")).raises()
}

func TestTrafficUnderEachDriversNames(t *testing.T) {
	const received, sent = "ib_port_data_received_bytes_total", "ib_port_data_transmitted_bytes_total"
	newSite(t).sees("ionic-traffic", set("rx_rdma_mcast_bytes", "5")).serves(7005, received).serves(9000, sent).serves(9, "ib_port_packets_transmitted_total")
	newSite(t).sees("thor-pause").serves(7000, received).serves(9000, sent)
	newSite(t).sees("thor-pause", renamed("x_bytes", "x_bytes_cnt"), renamed("x_pkts", "x_packets_cnt")).
		serves(7000, received).serves(7, "ib_port_packets_received_total")
	newSite(t).sees("thor-pause", without("x_bytes"), renamed("x_pkts", "x_pkt")).serves(9, "ib_port_packets_transmitted_total")
	newSite(t).sees("thor-pause", renamed("rx_bytes", "ip4InOctets"), renamed("tx_bytes", "ip6InOctets")).serves(16000, received)
}

func TestPauseFramesUnderEachDriversNames(t *testing.T) {
	const frames = "ib_netdev_pause_frames_total"
	newSite(t).sees("thor-pause").serves(900000, frames, "direction=receive", "priority=3").serves(12, frames, "direction=transmit").serves(5000, "ib_netdev_crc_errors_total")
	for name, priority := range map[string]string{
		"rx_priority_3_xoff.nic": "3", "link_xoff_rx.nic": "global", "frames_rx_pripause": "any", "frames_rx_pause": "global",
		"port.rx_priority_3_xoff_rx": "3", "rx_pause_prio_3": "3", "mac_rx_pfc_pri3_pkt_num": "3", "rx_ppp3_frames": "3", "rx_pause_frames": "global",
	} {
		newSite(t).sees("thor-pause", renamed("rx_pfc_ena_frames_pri3", name)).serves(900000, frames, "direction=receive", "priority="+priority)
	}
	newSite(t).sees("thor-pause", renamed("rx_pfc_ena_frames_pri3", "rx_pripause_3_1us_count")).serves(0.9, "ib_netdev_pause_seconds_total", "priority=3")
}

func TestAFunctionThatIsDownOverALinkThatIsUp(t *testing.T) {
	newSite(t).load(configOf(t, "vf-down-linkup")).sees("vf-down-linkup").raises("link_down mlx5_ib0").
		says("GUID", "link-state policy", "subnet manager", "!hears nothing")
}

func TestACommandWithNoHistoryClaimsNoPast(t *testing.T) {
	s := newSite(t)
	s.command = true
	s.sees("history-label").raises().says("!history", "!best so far", "nothing says what it should be")
}
