package host

import (
	"slices"
	"strconv"
	"strings"
)

// driver says where one RDMA driver keeps its counts. Sources are paths in
// Linux 6.12, under drivers/infiniband/hw unless they start with "net/", which
// is drivers/net/ethernet.
type driver struct {
	// bound are the PCI drivers that it works on, if it always has counters there.
	bound []string
	// hardware are the files of a port's hw_counters/ that add up to each flow, in
	// bytes or packets. A driver that fills counters/ needs none for its traffic.
	// Retries are events, where a driver has those: one loss can have thousands of packets sent again.
	hardware [flowCount][]string
	// stalls is the file of the device's hw_counters/ that counts commands which never completed. A driver has it here
	// only if it gives the device up at the first, and if none of its functions refuses to read its port's counters.
	stalls string
	// silences is the file of a port's hw_counters/ that counts the times that a peer did not answer.
	silences string
	// hidesDroppedLanes is true if the rate file keeps the width at which the link trained.
	hidesDroppedLanes bool
	// pause names its Ethernet driver's statistics.
	pause pauseNames
}

// pauseNames are ethtool statistics, received then sent. "#" stands for a priority.
type pauseNames struct{ frames, priorityFrames, microseconds, priorityMicroseconds [2]string }

const softRoCEReceived = "rcvd_pkts"

var drivers = []driver{
	{ // mlx5: mad.c, counters.c; net/mellanox/mlx5/core/en_stats.c.
		bound: []string{"mlx5_core"},
		hardware: [flowCount][]string{
			Retries:   {"local_ack_timeout_err", "packet_seq_err", "implied_nak_seq_err", "roce_adp_retrans"},
			SlowDowns: {"rp_cnp_handled"},
		},
		pause: pauseNames{
			[2]string{"rx_global_pause", "tx_global_pause"}, [2]string{"rx_prio#_pause", "tx_prio#_pause"},
			[2]string{"rx_global_pause_duration", "tx_global_pause_duration"},
			[2]string{"rx_prio#_pause_duration", "tx_prio#_pause_duration"},
		},
	},
	{ // mlx4: mad.c, main.c; net/mellanox/mlx4/en_ethtool.c. Its pause durations are in quanta, not in time.
		bound:    []string{"mlx4_core"},
		hardware: [flowCount][]string{Retries: {"sq_num_oos"}},
		pause: pauseNames{
			frames: [2]string{"rx_pause", "tx_pause"}, priorityFrames: [2]string{"rx_pause_prio_#", "tx_pause_prio_#"},
		},
	},
	// hfi1: mad.c; verbs.c gives link_width_active, and not link_width_downgrade_tx_active.
	{bound: []string{"hfi1"}, hidesDroppedLanes: true},
	// qib/qib_mad.c and mthca/mthca_mad.c have no Ethernet side either.
	{bound: []string{"ib_qib", "ib_mthca"}},
	{ // ocrdma: ocrdma_stats.c; net/emulex/benet/be_ethtool.c.
		bound: []string{"be2net"},
		pause: pauseNames{
			frames:         [2]string{"rx_pause_frames", "tx_pauseframes"},
			priorityFrames: [2]string{"rx_priority_pause_frames", "tx_priority_pauseframes"},
		},
	},
	{ // bnxt_re: hw_counters.c; net/broadcom/bnxt/bnxt_ethtool.c.
		bound: []string{"bnxt_en"},
		hardware: [flowCount][]string{
			{"rx_bytes"}, {"tx_bytes"}, {"rx_pkts"}, {"tx_pkts"}, {"to_retransmits", "seq_err_naks_rcvd"},
			SlowDowns: {"rx_cnp_pkts"},
		},
		pause: pauseNames{
			frames:               [2]string{"rx_pause_frames", "tx_pause_frames"},
			priorityFrames:       [2]string{"rx_pfc_ena_frames_pri#", "tx_pfc_ena_frames_pri#"},
			priorityMicroseconds: [2]string{"pfc_pri#_rx_duration_us", "pfc_pri#_tx_duration_us"},
		},
	},
	{ // efa: efa_verbs.c, efa_com.c. Its transport resends single packets by design, so retrans_pkts is no fault.
		// It has no congestion notifications.
		bound: []string{"efa"},
		hardware: [flowCount][]string{
			{"rx_bytes"}, {"tx_bytes"}, {"rx_pkts"}, {"tx_pkts"},
			Retries: {"retrans_timeout_events", "unresponsive_remote_events", "impaired_remote_conn_events"},
		},
		silences: "unresponsive_remote_events",
		stalls:   "no_completion_cmds",
	},
	// erdma: erdma_verbs.c, which counts neither retries nor congestion. Alibaba's own build puts "hw_" before each name.
	{
		bound:    []string{"erdma"},
		hardware: [flowCount][]string{{"rx_bytes_cnt"}, {"tx_bytes_cnt"}, {"rx_packets_cnt"}, {"tx_packets_cnt"}},
	},
	{
		hardware: [flowCount][]string{
			{"hw_rx_bytes_cnt"}, {"hw_tx_bytes_cnt"}, {"hw_rx_packets_cnt"}, {"hw_tx_packets_cnt"},
		},
	},
	{ // hns: hns_roce_main.c, which counts no bytes; net/hisilicon/hns3/hns3pf/hclge_main.c.
		hardware: [flowCount][]string{PacketsReceived: {"rx_pkt"}, PacketsSent: {"tx_pkt"}, SlowDowns: {"rx_cnp_pkt"}},
		pause: pauseNames{
			frames:         [2]string{"mac_rx_mac_pause_num", "mac_tx_mac_pause_num"},
			priorityFrames: [2]string{"mac_rx_pfc_pri#_pkt_num", "mac_tx_pfc_pri#_pkt_num"},
		},
	},
	{ // ionic, since Linux 6.18, takes its names from firmware.
		// net/pensando/ionic/ionic_stats.c has frames by priority of traffic, not of pause.
		bound: []string{"ionic"},
		hardware: [flowCount][]string{
			{"rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes"}, {"tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes"},
			{"rx_rdma_ucast_pkts", "rx_rdma_mcast_pkts"}, {"tx_rdma_ucast_pkts", "tx_rdma_mcast_pkts"},
			Retries:   {"tx_rdma_ack_timeout", "req_rx_pkt_seq_err", "req_rx_impl_nak_seq_err"},
			SlowDowns: {"rx_rdma_cnp_pkts"},
		},
		pause: pauseNames{
			frames:         [2]string{"frames_rx_pause", "frames_tx_pause"},
			priorityFrames: [2]string{"frames_rx_pripause", "frames_tx_pripause"},
			microseconds:   [2]string{"rx_pause_1us_count"},
			priorityMicroseconds: [2]string{
				"rx_pripause_#_1us_count", "tx_pripause_#_1us_count",
			},
		},
	},
	{ // irdma: verbs.c; net/intel/ice/ice_ethtool.c.
		bound: []string{"ice", "i40e"},
		hardware: [flowCount][]string{
			{"ip4InOctets", "ip6InOctets"}, {"ip4OutOctets", "ip6OutOctets"}, {"ip4InPkts", "ip6InPkts"},
			{"ip4OutPkts", "ip6OutPkts"},
			// The last three came with its third generation of adapters.
			Retries:   {"tcpRetransSegs", "RetransSegs", "RTO", "Nak Sequence Error", "Nak Sequence Error Implied"},
			SlowDowns: {"cnpHandled"},
		},
		pause: pauseNames{
			frames:         [2]string{"link_xoff_rx.nic", "link_xoff_tx.nic"},
			priorityFrames: [2]string{"rx_priority_#_xoff.nic", "tx_priority_#_xoff.nic"},
		},
	},
	{pause: pauseNames{ // irdma on net/intel/i40e/i40e_ethtool.c.
		frames:         [2]string{"port.link_xoff_rx", "port.link_xoff_tx"},
		priorityFrames: [2]string{"port.rx_priority_#_xoff_rx", "port.tx_priority_#_xoff_tx"},
	}},
	// qedr: verbs.c answers no counter query; net/qlogic/qede/qede_ethtool.c. Its sum over the priorities
	// is left out, since bnxt_en has one of the same name beside each priority's own.
	{pause: pauseNames{frames: [2]string{"rx_pause_frames", "tx_pause_frames"}}},
	// cxgb4: provider.c counts TCP segments for the whole card, not for a port; net/chelsio/cxgb4/cxgb4_ethtool.c.
	{
		pause: pauseNames{
			frames:         [2]string{"rx_pause_frames", "tx_pause_frames"},
			priorityFrames: [2]string{"rx_ppp#_frames", "tx_ppp#_frames"},
		},
	},
	{hardware: [flowCount][]string{ // mana: counters.c, which Linux 6.12 lacks.
		{"rx_bytes"}, {"tx_bytes"}, {"rx_packets"}, {"tx_packets"},
		Retries:   {"requester_timeout", "requester_oos_nak", "requester_implicit_nak"},
		SlowDowns: {"received_cnps"},
	}},
	// usnic and vmw_pvrdma count no traffic in sysfs, and their ports see no pause frames.

	// Soft-RoCE: ../sw/rxe/rxe_hw_counters.c. It loses packets whenever the host is busy, so its retries are no fault.
	{hardware: [flowCount][]string{PacketsReceived: {softRoCEReceived}, PacketsSent: {"sent_pkts"}}},
}

// driverOn returns the row of the RDMA driver that works on a PCI driver, or an empty one.
func driverOn(pciDriver string) *driver {
	pciDriver, _, _ = strings.Cut(pciDriver, ".") // A sub-function's is "mlx5_core.sf".
	for i := range drivers {
		if slices.Contains(drivers[i].bound, pciDriver) {
			return &drivers[i]
		}
	}
	return &unknownDriver
}

var unknownDriver driver

// AlwaysHasCounters reports whether the ports of a device on this PCI driver have a directory of counters.
func AlwaysHasCounters(pciDriver string) bool { return driverOn(pciDriver).bound != nil }

// HidesDroppedLanes reports whether a link on this PCI driver can lose lanes and still show its full rate.
func HidesDroppedLanes(pciDriver string) bool { return driverOn(pciDriver).hidesDroppedLanes }

// StallCounter names the file of a device's hw_counters/ that is above 0 once the driver has given the device up. It is
// empty for most drivers. With one that has it, a port whose counters all fail to be read has failed too.
func StallCounter(pciDriver string) string { return driverOn(pciDriver).stalls }

// SilenceCounter names the file of a port's hw_counters/ that counts the times that a peer did not answer, if any does.
func SilenceCounter(pciDriver string) string { return driverOn(pciDriver).silences }

// CountsStalls reports whether a file is any driver's StallCounter.
func CountsStalls(file string) bool {
	return slices.ContainsFunc(drivers, func(d driver) bool { return d.stalls == file })
}

// Pause is what an ethtool statistic counts.
type Pause struct {
	// Direction is "receive" or "transmit".
	Direction string
	// Priority is "0" to "7", "global" for pauses of the whole link, or "any" for the priorities' sum.
	Priority string
	// Microseconds is true for time spent paused, and false for frames.
	Microseconds bool
}

// PauseStatistics gives every driver's pause statistics, by name.
func PauseStatistics() map[string]Pause {
	pauses := map[string]Pause{}
	for i := range drivers {
		names := &drivers[i].pause
		for side, direction := range []string{"receive", "transmit"} {
			pauses[names.frames[side]] = Pause{direction, "global", false}
			pauses[names.microseconds[side]] = Pause{direction, "global", true}
			for number := range 8 {
				priority := strconv.Itoa(number)
				frames := strings.Replace(names.priorityFrames[side], "#", priority, 1)
				microseconds := strings.Replace(names.priorityMicroseconds[side], "#", priority, 1)
				pauses[frames] = Pause{direction, priority, false}
				pauses[microseconds] = Pause{direction, priority, true}
			}
			if !strings.Contains(names.priorityFrames[side], "#") {
				pauses[names.priorityFrames[side]] = Pause{direction, "any", false}
			}
		}
	}
	delete(pauses, "") // It stands for every statistic that a driver lacks.
	return pauses
}

// The ethtool statistics of damage on a link. A driver has one of each at most.
var (
	// CRCStatistics count frames with a bad checksum: mlx5, bnxt_en, ice, i40e and ionic.
	CRCStatistics = []string{
		"rx_crc_errors_phy", "rx_fcs_err_frames", "rx_crc_errors.nic", "port.rx_crc_errors", "frames_rx_bad_fcs",
	}
	// SymbolStatistics count the symbol errors that forward error correction could not repair, and
	// CorrectedStatistics count the bits that it repaired: mlx5 and bnxt_en.
	SymbolStatistics    = []string{"rx_pcs_symbol_err_phy", "rx_pcs_symbol_err"}
	CorrectedStatistics = []string{"rx_corrected_bits_phy", "rx_corrected_bits"}
)
