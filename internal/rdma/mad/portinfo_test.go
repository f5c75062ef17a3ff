package mad

import (
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// edits are bytes of a reply, by offset.
type edits map[int]byte

// qdrPort is an active 4X QDR port that supports and has enabled 1X and 4X at SDR to QDR.
func qdrPort(changes ...edits) *Payload {
	payload := &Payload{29: 0x03, 30: 0x03, 31: 0x02, 32: 0x74, 33: 0x52, 35: 0x47}
	for _, change := range changes {
		for offset, value := range change {
			payload[offset] = value
		}
	}
	return payload
}

func TestPortInfoRates(t *testing.T) {
	extended := edits{22: 0x40}
	extended2 := edits{22: 0xc0, 60: 0x18, 62: 0x8f, 63: 0x0f}
	for name, test := range map[string]struct {
		port                       *Payload
		mellanox                   *Payload
		active, enabled, supported string
	}{
		"QDR":                          {qdrPort(), nil, "4X QDR", "4X QDR", "4X QDR"},
		"trained at DDR":               {qdrPort(edits{35: 0x27}), nil, "4X DDR", "4X QDR", "4X QDR"},
		"held at DDR":                  {qdrPort(edits{35: 0x23}), nil, "4X DDR", "4X DDR", "4X QDR"},
		"trained at 1X SDR":            {qdrPort(edits{31: 0x01, 35: 0x17}), nil, "1X SDR", "4X QDR", "4X QDR"},
		"all ones enable what is here": {qdrPort(extended, edits{29: 255, 35: 0x4f, 62: 0x23, 63: 31}), nil, "4X EDR", "4X EDR", "4X EDR"},
		"FDR10":                        {qdrPort(), &Payload{7: 1, 11: 1, 15: 1}, "4X FDR10", "4X FDR10", "4X FDR10"},
		"FDR10 not reached":            {qdrPort(), &Payload{7: 1, 11: 1}, "4X QDR", "4X FDR10", "4X FDR10"},
		"FDR port at FDR10":            {qdrPort(extended, edits{62: 0x01, 63: 0x01}), &Payload{7: 1, 11: 1, 15: 1}, "4X FDR10", "4X FDR", "4X FDR"},
		"extended speeds off":          {qdrPort(extended, edits{62: 0x07, 63: 30}), nil, "4X QDR", "4X QDR", "4X HDR"},
		"extended bits, no capability": {qdrPort(edits{62: 0x47, 63: 0x07}), nil, "4X QDR", "4X QDR", "4X QDR"},
		"split HDR port":               {qdrPort(extended, edits{29: 0x11, 30: 0x11, 31: 0x10, 62: 0x47, 63: 0x07}), nil, "2X HDR", "2X HDR", "2X HDR"},
		"NDR":                          {qdrPort(extended, edits{62: 0x8f, 63: 0x0f}), nil, "4X NDR", "4X NDR", "4X NDR"},
		"NDR port trained at 2X HDR":   {qdrPort(extended, edits{29: 0x13, 30: 0x13, 31: 0x10, 62: 0x4f, 63: 0x0f}), nil, "2X HDR", "4X NDR", "4X NDR"},
		"XDR":                          {qdrPort(extended2, edits{56: 0x29}), nil, "4X XDR", "4X XDR", "4X XDR"},
		"XDR port trained at NDR":      {qdrPort(extended2, edits{56: 0x09}), nil, "4X NDR", "4X XDR", "4X XDR"},
		"XDR port held at NDR":         {qdrPort(extended2, edits{56: 0x08}), nil, "4X NDR", "4X NDR", "4X XDR"},
		"XDR bits, no capability":      {qdrPort(extended2, edits{56: 0x29, 60: 0}), nil, "4X NDR", "4X NDR", "4X NDR"},
		"a speed after XDR":            {qdrPort(extended2, edits{56: 0x5b}), nil, "", "4X XDR", "4X XDR"},
		"an unknown width":             {qdrPort(edits{31: 0x20}), nil, "", "4X QDR", "4X QDR"},
		"down":                         {qdrPort(edits{32: 0x71, 33: 0x22}), nil, "", "4X QDR", "4X QDR"},
	} {
		t.Run(name, func(t *testing.T) {
			info := test.port.PortInfo()
			if test.mellanox != nil {
				info = info.WithMellanoxPort(test.mellanox)
			}
			c := info.Capabilities
			got := []string{info.Active(c).Mode(), info.Enabled(c).Best().Mode(), info.Supported(c).Best().Mode()}
			if diff := cmp.Diff([]string{test.active, test.enabled, test.supported}, got); diff != "" {
				t.Errorf("active, enabled and supported (-want +got):\n%s", diff)
			}
		})
	}
}

func TestKeysAreNeverDecoded(t *testing.T) {
	key := edits{0: 1, 1: 2, 2: 3, 3: 4, 4: 5, 5: 6, 6: 7, 7: 8}
	if qdrPort(key).PortInfo() != qdrPort().PortInfo() {
		t.Error("PortInfo depends on the M_Key")
	}
	if (&Payload{8: 1, 15: 1, 20: 0xe3}).SMInfo() != (SMInfo{Priority: 14, State: SMMaster}) {
		t.Error("SMInfo is not just a priority and a state")
	}
}

func TestNodeDescriptionIsPrintable(t *testing.T) {
	var payload Payload
	copy(payload[:], "leaf\x1b[2J\xff \x00junk")
	if got, want := payload.NodeDescription(), "leaf\ufffd[2J\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for i := range payload {
		payload[i] = 'x'
	}
	if got := len(payload.NodeDescription()); got != 64 {
		t.Errorf("a description with no terminator has %d bytes, want 64", got)
	}
}

type failer interface {
	Fatalf(format string, args ...any)
}

// checkDecoding holds for any bytes that a node may send.
func checkDecoding(t failer, data []byte) {
	var payload Payload
	copy(payload[:], data)
	info := payload.PortInfo().WithMellanoxPort(&payload)
	c := info.Capabilities
	if enabled := info.Enabled(c); enabled.Shared(info.Supported(c)) != enabled {
		t.Fatalf("enabled %v is not within supported %v", enabled, info.Supported(c))
	}
	if rate := info.Active(c); rate.Known() && (!info.Up() || rate != link.NewRate(rate.Lanes, rate.Speed)) {
		t.Fatalf("rate %v in state %v", rate, info.State)
	}
	for _, r := range payload.NodeDescription() {
		if !unicode.IsGraphic(r) {
			t.Fatalf("description holds %q", r)
		}
	}
	support, seen := payload.CounterSupport(), map[string]bool{}
	for _, attribute := range support.Attributes() {
		for _, counter := range support.AppendCounters(nil, attribute, &payload) {
			if seen[counter.Name] {
				t.Fatalf("%s is decoded twice", counter.Name)
			}
			seen[counter.Name] = true
		}
	}
}

func TestDecodingAnyBytes(t *testing.T) {
	property.Check(t, func(t *rapid.T) { checkDecoding(t, rapid.SliceOfN(rapid.Byte(), 64, 192).Draw(t, "payload")) })
}

func FuzzPayload(f *testing.F) {
	f.Add(qdrPort()[:])
	f.Fuzz(func(t *testing.T, data []byte) { checkDecoding(t, data) })
}
