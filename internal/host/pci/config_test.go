package pci

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// chained has a serial number at 0x100, which leads to ACS at 0xf24, and back to ATS at 0x148.
func chained() []byte {
	data := make([]byte, 4096)
	data[0x34] = 0x40
	copy(data[0x40:], "\x01\x60")
	copy(data[0x60:], "\x10\x00\x02\x00\x00\x00\x00\x00\x10\x50")
	copy(data[0x100:], "\x03\x00\x41\xf2SERIALNO")
	copy(data[0xf24:], "\x0d\x00\x81\x14\x5f\x00\x1d\x00")
	copy(data[0x148:], "\x0f\x00\x01\x00\x20\x00\x00\x80")
	return data
}

func TestParse(t *testing.T) {
	looped := chained()
	copy(looped[0x148:], "\x0f\x00\x01\x10")
	looped[0x61] = 0x40
	all := Config{Whole: true, ACS: 0x1d, HasATS: true, UsesATS: true, MaxReadRequest: 4096}
	for name, c := range map[string]struct {
		data []byte
		want Config
	}{
		"whole":                    {chained(), all},
		"lists that loop":          {looped, all},
		"without the capability":   {chained()[:64], Config{}},
		"no extended space":        {chained()[:256], Config{MaxReadRequest: 4096}},
		"cut inside ACS":           {chained()[:0xf29], Config{HasATS: true, UsesATS: true, MaxReadRequest: 4096}},
		"no extended capabilities": {make([]byte, 4096), Config{Whole: true}},
		"a function that is gone":  {bytes.Repeat([]byte{0xff}, 4096), Config{}},
		"nothing":                  {nil, Config{}},
	} {
		if got := Parse(c.data); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRedactKeepsTheMeaningAndNotTheSerialNumber(t *testing.T) {
	if bytes.Contains(Redact(chained()), []byte("SERIAL")) {
		t.Error("the serial number is still there")
	}
	random := rand.New(rand.NewPCG(1, 2))
	spots := []int{0x34, 0x40, 0x60, 0x68, 0x100, 0x148, 0x14c, 0xf24, 0xf28}
	for range 5000 {
		data := chained()
		for range random.IntN(4) {
			data[spots[random.IntN(len(spots))]+random.IntN(4)] = byte(random.Uint32())
		}
		data = data[:min(len(data), random.IntN(8192))]
		if got, want := Parse(Redact(data)), Parse(data); got != want {
			t.Fatalf("%x reads as %+v, and redacted as %+v", data, want, got)
		}
	}
}
