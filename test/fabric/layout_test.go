//go:build fabric

package fabric

import (
	"encoding/hex"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// laidOut runs testdata/layout.c, and returns what libibmad made, by name.
func laidOut(t *testing.T) map[string]mad.Packet {
	program := filepath.Join(t.TempDir(), "layout")
	if output, err := exec.Command(harness.Tool(t, "cc", "gcc"), "-o", program, "testdata/layout.c", "-libmad").CombinedOutput(); err != nil {
		t.Fatalf("%v (apt-get install libibmad-dev libibumad-dev)\n%s", err, output)
	}
	output, err := exec.Command(program).Output()
	harness.Must(t, err)
	packets := map[string]mad.Packet{}
	for line := range strings.Lines(string(output)) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		data, err := hex.DecodeString(digits)
		harness.Must(t, err)
		packets[name] = mad.Packet(data)
	}
	return packets
}

// recorder keeps the first request, and ends the pipeline there.
type recorder struct {
	mad.Transport
	request mad.Packet
}

var errRecorded = errors.New("recorded")

func (r *recorder) Send(request *mad.Packet, _ uint16, _ time.Duration) error {
	r.request = *request
	return errRecorded
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestLayoutsAreLibibmads(t *testing.T) {
	t.Parallel()
	packets := laidOut(t)
	payload := func(name string) *mad.Payload { packet := packets[name]; return (*mad.Payload)(packet[:]) }

	for name, query := range map[string]mad.Query{
		"directed":    mad.Directed("\x01\x41\x07", mad.AttrPortInfo, 200),
		"performance": mad.Performance(1, mad.AttrExtendedCounters, 200),
	} {
		var sent recorder
		pipeline := mad.NewPipeline(&sent, mad.Limits{Outstanding: 1, Timeout: time.Second})
		if pipeline.Get(query, nil); !errors.Is(pipeline.Run(t.Context()), errRecorded) {
			t.Fatal("nothing was sent")
		}
		want := packets[name]
		copy(want[8:16], sent.request[8:]) // The transaction id.
		equal(t, name, want, sent.request)
	}

	equal(t, "NodeInfo", mad.NodeInfo{Type: host.Switch, Ports: 65, GUID: 0x0102030405060708, ArrivalPort: 17, DeviceID: 0xd2f2, VendorID: 0x0a02c9},
		payload("NodeInfo").NodeInfo())
	equal(t, "SMInfo", mad.SMInfo{Priority: 13, State: mad.SMStandby}, payload("SMInfo").SMInfo())

	info := payload("PortInfo").PortInfo()
	equal(t, "LIDs", []uint16{0x1234, 0x5678}, []uint16{info.LID, info.SMLID})
	equal(t, "capabilities", mad.Capabilities{Mask: 0x0251486a, Mask2: 0x0430}, info.Capabilities)
	equal(t, "MTU", 2048, info.MTU)
	equal(t, "state", link.Armed, info.State)
	equal(t, "physical state", link.LinkUp, info.PhysicalState)
	modes := func(info mad.PortInfo, c mad.Capabilities) []string {
		return []string{info.Active(c).Mode(), info.Enabled(c).Best().Mode(), info.Supported(c).Best().Mode()}
	}
	equal(t, "extended speeds", []string{"1X EDR", "2X HDR", "4X NDR"}, modes(info, info.Capabilities))
	equal(t, "base speeds", []string{"1X SDR", "2X DDR", "4X QDR"}, modes(info, mad.Capabilities{}))
	equal(t, "FDR10", []string{"1X FDR10", "2X FDR10", "4X FDR10"}, modes(info.WithMellanoxPort(payload("MellanoxPort")), mad.Capabilities{}))

	var want []host.Counter
	for i, counter := range counters {
		want = append(want, host.Counter{Name: counter.file, Value: uint64(i + 1)})
	}
	for _, width := range []string{"Narrow", "Wide"} {
		support := payload(width + "ClassPortInfo").CounterSupport()
		got := support.AppendCounters(nil, support.Attributes()[0], payload(width+"Counters"))
		slices.SortFunc(got, func(a, b host.Counter) int { return int(a.Value) - int(b.Value) })
		equal(t, width+" counters", want, got)
	}
}
