package link

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestParseRate(t *testing.T) {
	for text, want := range map[string]Rate{
		"400 Gb/sec (4X NDR)":  {400, 4, NDR},
		"100 Gb/sec (2X HDR)":  {100, 2, HDR},
		"40 Gb/sec (4X FDR10)": {40, 4, FDR10},
		"2.5 Gb/sec (1X)":      {2.5, 1, SDR},
		"10 Gb/sec (4X SDR)":   {10, 4, SDR},
		"1600 Gb/sec (4X GDR)": {1600, 4, UnknownSpeed},
		"100 Gb/sec":           {Gbps: 100},
		"0 GB/sec":             {},
	} {
		if got, err := ParseRate(text); err != nil || got != want {
			t.Errorf("ParseRate(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "fast", "NaN Gb/sec", "Inf Gb/sec (4X)", "-10 Gb/sec (4X)", "10 Mb/sec"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("ParseRate(%q) = %+v, want an error", text, got)
		}
	}
}

func TestEveryKernelRateSurvivesParsingAndStoring(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := NewRate(rapid.SampledFrom([]int{1, 2, 4, 8, 12}).Draw(t, "lanes"), Speed(rapid.IntRange(int(SDR), int(XDR)).Draw(t, "speed")))
		parsed, err := ParseRate(fmt.Sprintf("%g Gb/sec (%s)", want.Gbps, want.Mode()))
		if err != nil {
			t.Fatal(err)
		}
		var stored Rate
		data, _ := json.Marshal(parsed)
		if err := json.Unmarshal(data, &stored); err != nil || stored != want {
			t.Fatalf("got %+v, %v; want %+v", stored, err, want)
		}
	})
}

func TestPayload(t *testing.T) {
	for _, c := range []struct {
		rate  Rate
		layer Layer
		gbps  float64
	}{
		{NewRate(1, SDR), InfiniBand, 2},
		{NewRate(4, QDR), InfiniBand, 32},
		{NewRate(4, FDR10), InfiniBand, 40},
		{NewRate(4, FDR), InfiniBand, 54.545},
		{NewRate(4, NDR), InfiniBand, 400},
		{NewRate(4, QDR), Ethernet, 40},
		{Rate{Gbps: 1600}, InfiniBand, 1600},
	} {
		if got := c.rate.Payload(c.layer) / BytesPerGigabit; math.Abs(got-c.gbps) > 0.001 {
			t.Errorf("%s on %s carries %g Gb/s, want %g", c.rate, c.layer, got, c.gbps)
		}
	}
}

func TestBestSharedMode(t *testing.T) {
	card := Modes{}.WithWidths(1, 2, 4, 12).WithSpeeds(SDR, QDR, FDR10, HDR)
	port := Modes{}.WithWidths(1, 2, 12).WithSpeeds(SDR, QDR, FDR10, NDR)
	if got, want := card.Shared(port).UpTo4X().Best(), NewRate(2, FDR10); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := card.Shared(Modes{}).Best(); got.Known() {
		t.Errorf("an unknown end gave %s", got)
	}
}

func TestPCIe(t *testing.T) {
	for _, c := range []struct {
		speed, width string
		gbps         float64
	}{
		{"2.5 GT/s", "8", 16},
		{"5 GT/s", "8", 32},
		{"8.0 GT/s PCIe", "16", 126.03},
		{"32.0 GT/s PCIe", "16", 504.12},
		{"64.0 GT/s PCIe", "16", 1024},
		{"Unknown", "16", 0},
		{"16.0 GT/s PCIe", "0", 0},
		{"16.0 GT/s PCIe", "255", 0},
	} {
		if got := ParsePCIe(c.speed, c.width).BytesPerSecond() / BytesPerGigabit; math.Abs(got-c.gbps) > 0.01 {
			t.Errorf("%s x%s carries %g Gb/s, want %g", c.speed, c.width, got, c.gbps)
		}
	}
}

func TestParseGUID(t *testing.T) {
	for _, text := range []string{"0002:c903:00a1:b2c0", "0x0002c90300a1b2c0", "0X0002C90300A1B2C0"} {
		if got, err := ParseGUID(text); err != nil || got.String() != "0x0002c90300a1b2c0" {
			t.Errorf("ParseGUID(%q) = %s, %v", text, got, err)
		}
	}
	if got, err := ParseGUID("0000:19"); err == nil {
		t.Errorf("part of a PCI address read as GUID %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("400 Gb/sec (4X NDR)", "16")
	f.Add("16.0 GT/s PCIe", "0002:c903:00a1:b2c0")
	f.Fuzz(func(t *testing.T, first, second string) {
		rate, _ := ParseRate(first)
		for _, value := range []float64{rate.BytesPerSecond(), rate.Payload(InfiniBand), ParsePCIe(first, second).BytesPerSecond()} {
			if !(value >= 0) || math.IsInf(value, 0) {
				t.Errorf("%q, %q gave %g", first, second, value)
			}
		}
		if guid, err := ParseGUID(second); err == nil && guid != 0 {
			if again, _ := ParseGUID(guid.String()); again != guid {
				t.Errorf("%s reads back as %s", guid, again)
			}
		}
	})
}
