package field

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// heated gives the chip and the module of mlx5_2, whose limits are 105 and 75, these temperatures.
func heated(chip, module int, more ...edit) []edit {
	return append([]edit{set("hwmon5/temp1_input", strconv.Itoa(chip*1000)), set("hwmon5/temp2_input", strconv.Itoa(module*1000))}, more...)
}

func (s *site) isHot(level string) *site {
	s.t.Helper()
	if level == "ok" {
		return s.raises()
	}
	return s.raises("device_overheating mlx5_2").serves(1, "ib_status_info", "status="+level)
}

func TestOverheating(t *testing.T) {
	const fixture = "overheating"
	newSite(t).sees(fixture).isHot("critical").says("its module is at 82 °C (limit 75 °C), and its chip is at 108 °C (limit 105 °C)")
	for _, c := range []struct {
		chip, module int
		want         string
	}{{99, 69, "ok"}, {100, 50, "warning"}, {104, 74, "warning"}, {60, 70, "warning"}, {105, 50, "critical"}, {101, 75, "critical"}} {
		newSite(t).sees(fixture, heated(c.chip, c.module)...).isHot(c.want)
	}
	newSite(t).configure("ports: [{device: mlx5_2, ignore_problems: [device_overheating]}]").sees(fixture).raises()

	// bnxt_en and ice have one sensor, without a label, and with a level of their own for a warning.
	otherVendor := []edit{without("temp2_"), without("_label"), renamed("temp1_highest", "temp1_max"), set("temp1_max", "95000")}
	newSite(t).sees(fixture, heated(94, 0, otherVendor...)...).isHot("ok")
	newSite(t).sees(fixture, heated(95, 0, otherVendor...)...).isHot("warning").says("its chip is at 95 °C (limit 105 °C)", "!its module")
}

func TestHeatThatHoversAtALevelStaysAtIt(t *testing.T) {
	s := newSite(t)
	for _, step := range []struct {
		chip int
		want string
	}{
		{99, "ok"}, {100, "warning"}, {99, "warning"}, {104, "warning"}, {105, "critical"}, {104, "critical"}, {102, "critical"},
		{101, "warning"}, {104, "warning"}, {97, "warning"}, {96, "ok"}, {99, "ok"},
	} {
		s.sees("overheating", heated(step.chip, 50)...).isHot(step.want)
	}
}

func TestNonsenseFromASensorRaisesNothing(t *testing.T) {
	for _, reading := range []int{-40, 0, 127, 128, 255, 8191} {
		newSite(t).sees("overheating", heated(reading, reading)...).raises()
	}
	for _, limit := range []edit{set("*_crit", "0"), set("*_crit", "-1000"), set("*_crit", "105"), set("*_crit", "20000"), set("*_crit", "N/A"), without("_crit"), fail("*_crit", syscall.EIO)} {
		newSite(t).sees("overheating", limit).raises()
	}
	newSite(t).sees("overheating", heated(60, 50, renamed("temp1_highest", "temp1_max"), set("temp1_max", "0"))...).raises()
	newSite(t).sees("overheating", heated(255, 82)...).isHot("critical").says("!its chip")
}

func TestAStalledEFA(t *testing.T) {
	const stalled, counters = "device_failed rdmap83s0", "rdmap83s0/ports/1/hw_counters/*"
	newSite(t).sees("efa-sick.1").raises().sees("efa-sick.2").raises(stalled).says("40 commands to it never completed").sees("efa-sick.1").raises()
	for _, errno := range []syscall.Errno{syscall.ENODEV, syscall.ETIME, syscall.EINVAL, syscall.EIO} {
		newSite(t).sees("efa-sick.1", fail(counters, errno)).raises(stalled).says(errno.Error())
		newSite(t).sees("pollara-retries.1", fail("hw_counters/*", errno)).raises()
	}
	for _, errno := range []syscall.Errno{syscall.EACCES, syscall.EOPNOTSUPP} {
		newSite(t).sees("efa-sick.1", fail(counters, errno)).raises()
	}
	newSite(t).sees("efa-sick.1", fail("hw_counters/tx_pkts", syscall.EIO), set("cmds_err", "7")).raises()
}

// keepsCounting shows a fixture for half an hour, and adds to the files of a device so much a second.
func (s *site) keepsCounting(fixture, device string, perSecond map[string]int, edits ...edit) *site {
	s.t.Helper()
	for minute := range 30 {
		rise := func(e tree.Entry) (tree.Entry, bool) {
			if rate := perSecond[path.Base(e.Path)]; rate > 0 && strings.Contains(e.Path, device) {
				e.Text = fmt.Sprintln(minute * 60 * rate)
			}
			return e, true
		}
		s.after(50*time.Second).sees(fixture, append(edits[:len(edits):len(edits)], rise)...)
	}
	return s
}

func TestAnEFAWhosePeersDoNotAnswer(t *testing.T) {
	newSite(t).keepsCounting("efa-sick.1", "rdmap83s0", map[string]int{"tx_pkts": 1e6, "unresponsive_remote_events": 900}).
		raises("link_retransmits rdmap83s0").says("its peers do not answer")
	newSite(t).keepsCounting("efa-sick.1", "rdmap83s0", map[string]int{"tx_pkts": 1e6, "retrans_pkts": 5000, "retrans_timeout_events": 20}).raises()
}

func TestRetriesAndCongestionUnderEachDriversNames(t *testing.T) {
	const notifications = "ib_congestion_notifications_received_total"
	newSite(t).sees("pollara-retries.2").serves(1e5, notifications, "device=ionic_0").serves(1e5, notifications, "device=mlx5_0")
	newSite(t).keepsCounting("pollara-retries.1", "", map[string]int{
		"tx_rdma_ucast_pkts": 1e6, "tx_rdma_retx_pkts": 20000, "tx_rdma_ack_timeout": 500, "req_rx_pkt_seq_err": 5000,
		"port_xmit_packets": 1e6, "local_ack_timeout_err": 500, "packet_seq_err": 5000,
	}).raises("link_retransmits ionic_0", "link_retransmits mlx5_0").says("ionic_0 port 1 has had to retry once in every 182 packets")

	for driver, names := range map[string]struct{ packets, retries, notifications string }{
		"bnxt_re":    {"tx_pkts", "to_retransmits", "rx_cnp_pkts"},
		"irdma":      {"ip4OutPkts", "tcpRetransSegs", "cnpHandled"},
		"irdma gen3": {"ip4OutPkts", "Nak Sequence Error", "cnpHandled"},
		"mana":       {"tx_packets", "requester_timeout", "received_cnps"},
	} {
		t.Run(driver, func(t *testing.T) {
			newSite(t).keepsCounting("pollara-retries.1", "ionic_0", map[string]int{names.packets: 1e6, names.retries: 5500},
				renamed("tx_rdma_ucast_pkts", names.packets), renamed("tx_rdma_ack_timeout", names.retries),
				renamed("rx_rdma_cnp_pkts", names.notifications), without("_rdma_"), without("req_rx_")).
				raises("link_retransmits ionic_0").serves(50000, notifications, "device=ionic_0")
		})
	}
}

func TestARailThatLostItsAddress(t *testing.T) {
	const whole, lost, gids = "roce-address-lost.1", "roce-address-lost.2", "mlx5_2/ports/1/gids/[23]"
	newSite(t).sees(whole).raises().sees(lost).raises("settings_outlier mlx5_2").
		says("has no routable address, where most of its siblings have one").sees(whole).raises()
	newSite(t).sees(whole, set(gids, "0000:0000:0000:0000:0000:ffff:a9fe:0102")).raises("settings_outlier mlx5_2") // 169.254.1.2.

	const unused = "0000:0000:0000:0000:0000:0000:0000:0000"
	for name, edits := range map[string][]edit{
		"IPv6 alone":                   {set(gids, "fd00:0000:0000:0000:0000:0000:0000:0002")},
		"no rail has an address":       {set("gids/[23]", unused)},
		"one rail has an address":      {set("mlx5_[012]/ports/1/gids/[23]", unused)},
		"a bond's member stands by":    {set("mlx5_2/ports/1/gids/*", unused)},
		"containers use the others":    {set(gids, unused), set("host/addresses/*", "0")},
		"its interface is in a pod":    {set(gids, unused), without("net/en0p73f0")},
		"its GIDs' types are not seen": {fail("mlx5_2/ports/1/gid_attrs/types/*", syscall.EINVAL)},
	} {
		t.Run(name, func(t *testing.T) { newSite(t).sees(whole, edits...).raises() })
	}
}

func TestAnAnonymousSnapshotKeepsAnAddressLinkLocal(t *testing.T) {
	files := open(t, "roce-address-lost.1", set("mlx5_2/ports/1/gids/[23]", "0000:0000:0000:0000:0000:ffff:a9fe:7b2d"))
	data, err := snapshot.Take(t.Context(), files, snapshot.Options{Allows: func(string) bool { return true }, Anonymize: true})
	harness.Must(t, err)
	if strings.Contains(string(data), "7b2d") {
		t.Error("it has the address")
	}
	replay, err := tree.ParseArchive(data)
	harness.Must(t, err)
	newSite(t).seesTree(replay).raises("settings_outlier mlx5_2")
}

func TestManyRailsThatLoseTheirAddresses(t *testing.T) {
	const whole = "roce-address-lost.1"
	lose := func(devices string) edit { return set("mlx5_["+devices+"]/ports/1/gids/[23]", "::") }
	lost := []string{"settings_outlier mlx5_0", "settings_outlier mlx5_1", "settings_outlier mlx5_2"}
	newSite(t).sees(whole).sees(whole, lose("01")).raises(lost[:2]...).says("although it had one before", "forget mlx5_0:1").
		sees(whole, lose("012")).raises(lost...).sees(whole, lose("0123")).raises(lost...).sees(whole).raises()

	t.Run("ports that never had one", func(t *testing.T) {
		newSite(t).sees(whole, lose("01")).sees(whole, lose("01")).raises().sees(whole, lose("012")).raises(lost[2])
	})
	t.Run("all at once", func(t *testing.T) { newSite(t).sees(whole).sees(whole, lose("0123")).raises() })
	t.Run("the addresses were containers'", func(t *testing.T) {
		newSite(t).sees(whole, set("host/addresses/*", "0")).sees(whole, lose("01")).raises()
	})
}

func TestOmniPathSaysThatItCannotShowADroppedLane(t *testing.T) {
	newSite(t).sees("omnipath-lane-dropped").raises().says("A dropped lane cannot be seen on hfi1_0", "opainfo")
	newSite(t).sees("efa-sick.1").says("!dropped lane")
}
