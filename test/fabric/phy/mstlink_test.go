//go:build fabric

package phy

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

var seeds = flag.Uint64("seeds", 12, "how many random ports and modules to compare")

func word(random *rand.Rand) string {
	letters := make([]byte, 1+random.IntN(16))
	for i := range letters {
		letters[i] = "ABCDEFGHIJKLMOPQRSTUVWXYZ0123456789-"[random.IntN(36)]
	}
	return string(letters)
}

// randomPort has random bytes wherever any are valid, so that no offset of ours goes into them.
func randomPort(random *rand.Rand) registers.Port {
	port := registers.Healthy()
	for _, page := range []registers.Page{registers.Errors, registers.Retransmission, registers.Histogram} {
		port.Scramble(random, page, 0, 200)
	}
	registers.Put(port, registers.Errors, 0, random.Uint64N(1e10))
	// mstlink takes the upper half of the retry events from the codewords received.
	registers.Put(port, registers.Retransmission, 0x28, port[registers.Retransmission][8:12]...)
	port.Scramble(random, registers.Module, 0x4c, 0x94-0x4c)
	for offset := 0x50; offset < 0x70; offset += 2 { // mstlink reads more than 32 mW as negative.
		registers.Put(port, registers.Module, offset, uint16(random.IntN(1<<15)))
	}
	registers.Put(port, registers.Module, 0x9a, uint8(random.IntN(3)<<2)) // The bias multiplier.
	for offset := 0x80; offset < 0x94; offset += 4 {                      // High limits are above low ones.
		registers.Put(port, registers.Module, offset, uint16(20000+random.IntN(10000)), uint16(random.IntN(10000)))
	}
	registers.Put(port, registers.Module, 0x05, uint8(1+random.IntN(63)|random.IntN(4)<<6), []uint8{0, 1, 6, 7, 8}[random.IntN(5)])
	for _, offset := range []int{0x14, 0x24, 0x3c} {
		port.PutText(offset, word(random))
	}
	registers.Put(port, registers.Operation, 0x12, uint16(1)<<(5+random.IntN(3))|1)
	registers.Put(port, registers.Advice, 0x06, uint16(1+random.IntN(60)))
	registers.Put(port, registers.Advice, 0x0c, []byte(word(random)+" "+word(random))...)
	registers.Put(port, registers.LastDown, 0, uint32(1+random.IntN(2)), []uint32{2, 10, 11, 20, 23, 25}[random.IntN(6)], 3)
	return port
}

// amber is mstlink's fullest report, by column.
func (m mstflint) amber(t *testing.T, device *registers.Device, name string) map[string]string {
	sockets, report := newResponders(t), filepath.Join(t.TempDir(), "amber.csv")
	sockets.serve(t, "umad", withChipMemory(device, connectX7))
	sockets.serve(t, "fwctl", device.Command)
	said, err := m.command(t, sockets, "mstlink", "-d", name, "--amber_collect", report).CombinedOutput()
	content, _ := os.ReadFile(report)
	rows, _ := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil || len(rows) != 2 {
		t.Fatalf("mstlink: %v\n%s", err, said)
	}
	columns := map[string]string{}
	for i, name := range rows[0] {
		columns[name] = rows[1][i]
	}
	return columns
}

// figure is one of ours, in mstlink's unit, and how far its rounding may take it.
type figure struct{ value, slack float64 }

// inAmberColumns names our values as mstlink does.
func inAmberColumns(r *phy.Reading) (texts map[string]string, figures map[string]figure) {
	texts = map[string]string{
		"vendor_name": r.Module.Vendor, "Cable_PN": r.Module.Part, "Cable_SN": r.Module.Serial, "cable_proto_cap": "IB-SDR_IB-" + r.Module.Rated.String(),
		"Advanced_Status_Opcode": fmt.Sprint(r.Advice.Code), "Status_Message": r.Advice.Text,
		"down_blame": map[string]string{"local": "Local_phy", "remote": "Remote_phy"}[r.LastDown.Receiver],
		"local_reason_opcode": map[string]string{
			"high bit error rate": "Hi_SER_or_Hi_BER", "retransmission timeout": "Physical_layer_retransmission_timeout", "heartbeat errors": "Heartbeat_errors",
			"remote fault": "Received_Remote_Fault", "cable unplugged": "Cable_was_unplugged", "too hot": "Thermal_shutdown",
		}[r.LastDown.Local.String()],
		"remote_reason_opcode": map[phy.Reason]string{3: "Block_Lock_loss"}[r.LastDown.Remote],
	}
	countColumns := map[string]string{
		"raw_errors": "Raw_Errors_lane", "codewords": "hist", "effective_errors": "Effective_Errors", "symbol_errors": "Symbol_Errors",
		"received": "PlrRcvCodes", "rejected": "PlrRcvCodeErr", "uncorrectable": "PlrRcvUncorrectableCode", "sent": "PlrXmitCodes",
		"sent_again": "PlrXmitRetryCodes", "retry": "PlrXmitRetryEvents", "sync": "PlrSyncEvents",
	}
	for _, count := range r.Counts {
		if count.Counter == phy.ReceivedBits || count.Counter == phy.CorrectedBits { // mstlink shows neither.
			continue
		}
		column := countColumns[count.Of]
		if column == "" {
			column = countColumns[string(count.Counter)] + count.Of
		}
		texts[column] = fmt.Sprint(count.Value)
	}
	figures = map[string]figure{"Time_since_last_clear_[Min]": {r.Counting.Minutes(), 0.1}, "cable_length": {r.Module.Meters, 1e-6}}
	for _, sensor := range r.Module.Sensors {
		column := map[phy.Quantity]struct {
			value, limit string
			scale, slack float64
		}{
			phy.Temperature:   {"Module_Temperature", "temperature", 1, 1}, // mstlink cuts off the fraction.
			phy.Voltage:       {"Module_Voltage", "voltage", 1e3, 0.01},
			phy.ReceivePower:  {"rx_power_lane_", "rx_power", 1e6, 0.01},
			phy.TransmitPower: {"tx_power_lane_", "tx_power", 1e6, 0.01},
			phy.Bias:          {"tx_bias_lane", "tx_bias", 1e3, 0.02},
		}[sensor.Quantity]
		for lane, value := range sensor.Values {
			name := column.value
			if sensor.Quantity.PerLane() {
				name += strconv.Itoa(lane)
			}
			figures[name] = figure{value * column.scale, column.slack}
		}
		figures[column.limit+"_low_th"] = figure{sensor.Alarm.Low * column.scale, column.slack}
		figures[column.limit+"_high_th"] = figure{sensor.Alarm.High * column.scale, column.slack}
	}
	return texts, figures
}

func TestDecodingEqualsMstlinks(t *testing.T) {
	oracle := mstflint{unpackMstflint(t), redirect(t, "redirect.so", "-libumad")}
	for name, ask := range map[string]func(*registers.Device, *phy.Round) error{
		"fwctl0": func(device *registers.Device, round *phy.Round) error { return fwctl.Device(device.Ioctl).Ask(round) },
		"lid-5": func(device *registers.Device, round *phy.Round) error {
			access := sweep.Access{Ports: registers.Wire(device.Datagram), Limits: mad.Limits{Outstanding: 1, Timeout: time.Minute}}
			return access.AskRegisters(t.Context(), host.PortID{}, 5, round)
		},
	} {
		for seed := range *seeds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				device := registers.Adapter(randomPort(rand.New(rand.NewPCG(seed, 1))))
				device.Others = preliminaries
				round := new(phy.Asker).Begin(phy.AdapterPort(), true)
				harness.Must(t, ask(device, round))
				texts, figures := inAmberColumns(round.Reading(time.Now()))
				if len(texts) != 38 || len(figures) != 26 {
					t.Errorf("only %d texts and %d figures were decoded", len(texts), len(figures))
				}
				theirs := oracle.amber(t, device, name)
				for column, ours := range texts {
					if theirs[column] != ours {
						t.Errorf("%s is %q, and %q in mstlink", column, ours, theirs[column])
					}
				}
				for column, ours := range figures {
					if value, err := strconv.ParseFloat(strings.TrimSuffix(theirs[column], "m"), 64); err != nil || math.Abs(value-ours.value) > ours.slack {
						t.Errorf("%s is %g, and %q in mstlink", column, ours.value, theirs[column])
					}
				}
			})
		}
	}
}

// NVIDIA's table of fields covers what mstlink does not show, or shows wrongly.
func TestOffsetsEqualNVIDIAsTable(t *testing.T) {
	table, err := os.ReadFile(unpackMstflint(t) + "/usr/share/mstflint/prm_dbs/hca/ext/register_access_table.adb")
	harness.Must(t, err)
	for field, c := range map[string]struct {
		page registers.Page
		phy.Count
	}{
		"phy_received_bits_high":     {registers.Errors, phy.Count{Counter: phy.ReceivedBits, Value: 1 << 60}},
		"phy_corrected_bits_high":    {registers.Errors, phy.Count{Counter: phy.CorrectedBits, Value: 1 << 61}},
		"plr_xmit_retry_events_high": {registers.Retransmission, phy.Count{Counter: phy.RetryEvents, Of: "retry", Value: 1 << 62}},
	} {
		found := regexp.MustCompile(`name="` + field + `".* offset="(0x\w+)\.0"`).FindSubmatch(table)
		if found == nil {
			t.Fatalf("the table has no %s", field)
		}
		offset, _ := strconv.ParseInt(string(found[1]), 0, 0)
		port, round := registers.Healthy(), new(phy.Asker).Begin(phy.AdapterPort(), true)
		registers.Put(port, c.page, int(offset), c.Value)
		harness.Must(t, fwctl.Device(registers.Adapter(port).Ioctl).Ask(round))
		if counts := round.Reading(time.Now()).Counts; !slices.Contains(counts, c.Count) {
			t.Errorf("%s is not in %v", field, counts)
		}
	}
}
