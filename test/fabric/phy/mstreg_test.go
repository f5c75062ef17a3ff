//go:build fabric

package phy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

const quantum2 = 0x257

// randomChassis has random bytes wherever any are valid, so that no offset of ours goes into them.
func randomChassis(random *rand.Rand) registers.Chassis {
	c := registers.Chassis{}
	c.Scramble(random, registers.Temperature, 4, 28)
	c.Scramble(random, registers.General, 0x0c, 0x14)
	registers.Put[uint32](c, registers.General, 0, quantum2, 0, quantum2)
	c.Scramble(random, registers.FansOutOfRange, 0, 12)
	c.Scramble(random, registers.FansFitted, 0, 8)
	// One fan on each side of the tenth, where NVIDIA's table cuts the masks in two. Both are flagged as slow.
	fitted := uint16(1)<<(1+random.IntN(9)) | 1<<(10+random.IntN(6))
	registers.Put(c, registers.FansFitted, 4, fitted)
	registers.Put(c, registers.FansOutOfRange, 0, fitted|uint16(random.Uint32()))
	for fan := range uint8(16) {
		for _, page := range []registers.Page{registers.FanSpeed(fan), registers.FanLimits(fan)} {
			c.Scramble(random, page, 1, 11)
			registers.Put(c, page, 0, fan)
		}
	}
	for page, size := range map[registers.Page]int{registers.Nameplate: 128, registers.Supplies: 160} {
		letters := rand.New(rand.NewPCG(uint64(size), 0))
		for offset := range size {
			registers.Put(c, page, offset, uint8('A'+letters.IntN(26)))
		}
	}
	registers.Put(c, registers.Supplies, 0, 0x51000010, 2, random.Uint32())
	registers.Put(c, registers.Supplies, 80, 0x50000000, 0, random.Uint32())
	return c
}

// readHardware also returns the registers as they were sent, by id.
func readHardware(t *testing.T, device *registers.Device) (*phy.Hardware, map[uint16][][]byte) {
	sent := map[uint16][][]byte{}
	round := new(phy.Asker).BeginHardware()
	harness.Must(t, registers.Wire(recording(sent, device.Datagram)).Use(t.Context(), host.PortID{}, func(transport mad.Transport) error {
		pipeline := mad.NewPipeline(transport, mad.Limits{Outstanding: 1, Timeout: time.Minute})
		for request, more := round.Next(); more; request, more = round.Next() {
			pipeline.GetRegister(5, request, func(reply []byte, _ error) { round.Answered(reply) })
			if err := pipeline.Run(t.Context()); err != nil {
				return err
			}
		}
		return nil
	}))
	return round.Reading(time.Time{}), sent
}

// recording keeps each Get of AccessRegister, from its attribute to the register's end. Past that, mstreg sends
// whatever lies in its memory.
func recording(sent map[uint16][][]byte, answer func([]byte) []byte) func([]byte) []byte {
	ends := map[uint16]int{}
	for request := range phy.Requests() {
		ends[request.Register()] = min(36+request.Size(), 256)
	}
	return func(request []byte) []byte {
		if id := binary.BigEndian.Uint16(request[22:]); request[3] == 0x01 && request[17] == 0x51 && ends[id] > 0 {
			sent[id] = append(sent[id], bytes.Clone(request[16:ends[id]]))
		}
		return answer(request)
	}
}

// dump is a register as mstreg prints it, by field.
type dump map[string]uint32

var dumpLine = regexp.MustCompile(`(?m)^(\S+) +\| 0x([0-9a-f]+) *$`)

func (m mstflint) register(t *testing.T, sockets responders, name, indexes string) dump {
	args := []string{"-d", "lid-5", "--reg_name", name, "--get"}
	if indexes != "" {
		args = append(args, "--indexes", indexes)
	}
	said, err := m.command(t, sockets, "mstreg", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("mstreg %v: %v\n%s", args, err, said)
	}
	fields := dump{}
	for _, line := range dumpLine.FindAllStringSubmatch(string(said), -1) {
		value, _ := strconv.ParseUint(line[2], 16, 32)
		fields[line[1]] = uint32(value)
	}
	return fields
}

// text joins some words of an array.
func (d dump) text(array string, first, last int) string {
	var letters []byte
	for i := first; i <= last; i++ {
		letters = binary.BigEndian.AppendUint32(letters, d[fmt.Sprintf("%s[%d]", array, i)])
	}
	return string(letters)
}

func (d dump) celsius(field string) float64 { return float64(int16(d[field])) / 8 }

func (d dump) hasFan(mask string, fan int) bool { return (d[mask+"_msb"]<<10|d[mask])>>fan&1 == 1 }

// hardware is what mstreg's fields mean. It knows a supply only as 20 words, so their meaning is not checked here.
func (m mstflint) hardware(t *testing.T, sockets responders) *phy.Hardware {
	msgi := m.register(t, sockets, "MSGI", "")
	mtmp := m.register(t, sockets, "MTMP", "sensor_index=0,slot_index=0,asic_index=0,ig=0,i=0")
	h := &phy.Hardware{
		Nameplate: phy.Nameplate{
			Serial: msgi.text("serial_number", 0, 5), Part: msgi.text("part_number", 0, 4), Product: msgi.text("product_name", 0, 15),
			Revision: string(binary.BigEndian.AppendUint32(nil, msgi["revision"])),
		},
		Uptime: time.Duration(m.register(t, sockets, "MGIR", "")["uptime"]) * time.Second,
		Temperature: phy.ChipTemperature{
			Now: mtmp.celsius("temperature"), Peak: mtmp.celsius("max_temperature"),
			Warning: mtmp.celsius("temperature_threshold_hi"), Clear: mtmp.celsius("temperature_threshold_lo"),
		},
	}
	msps := m.register(t, sockets, "MSPS", "")
	for number, psu := range []string{"psu0", "psu1"} {
		h.Supplies = append(h.Supplies, phy.Supply{
			Number: number, Present: msps[psu+"[0]"]>>28 == 5, Powered: msps[psu+"[0]"]>>4&0xf == 1,
			Fan:   map[uint32]phy.SupplyFan{0: phy.SupplyFanBad, 2: phy.SupplyFanGood}[msps[psu+"[1]"]],
			Watts: msps[psu+"[2]"] & 0x7fffffff, Serial: msps.text(psu, 4, 6), Part: msps.text(psu, 12, 15),
		})
	}
	mfcr := m.register(t, sockets, "MFCR", "")
	fore := m.register(t, sockets, "FORE", "")
	for fan := range 16 {
		if index := fmt.Sprint("tacho=", fan); mfcr.hasFan("tacho_active", fan) {
			h.Fans = append(h.Fans, phy.Fan{
				Number: fan, TooSlow: fore.hasFan("fan_under_limit", fan), TooFast: fore.hasFan("fan_over_limit", fan),
				RPM: int(m.register(t, sockets, "MFSM", index)["rpm"]), LowestRPM: int(m.register(t, sockets, "MFSL", index)["tach_min"]),
			})
		}
	}
	return h
}

func TestASwitchsRequestsAndDecodingEqualMstregs(t *testing.T) {
	oracle := mstflint{unpackMstflint(t), redirect(t, "redirect.so", "-libumad")}
	for seed := range max(1, *seeds/12) {
		device := &registers.Device{Chassis: randomChassis(rand.New(rand.NewPCG(seed, 2))), Others: preliminaries}
		ours, ourRequests := readHardware(t, device)

		sockets := newResponders(t)
		chip := withChipMemory(device, quantum2)
		var mutex sync.Mutex
		theirRequests := map[uint16][][]byte{}
		answer := recording(theirRequests, func(request []byte) []byte {
			if binary.BigEndian.Uint16(request[16:]) != 0xff52 {
				return chip(request)
			}
			refusal := bytes.Clone(request) // mstreg then falls back to the Get that we send.
			refusal[3], refusal[5] = 0x81, 0x0c
			return refusal
		})
		sockets.serve(t, "umad", func(request []byte) []byte {
			mutex.Lock()
			defer mutex.Unlock()
			return answer(request)
		})
		if diff := cmp.Diff(oracle.hardware(t, sockets), ours); diff != "" || len(ours.Fans) != 2 {
			t.Errorf("seed %d, with %d fans (-mstreg +ours):\n%s", seed, len(ours.Fans), diff)
		}
		mutex.Lock()
		for id, requests := range ourRequests {
			for _, request := range requests {
				if !slices.ContainsFunc(theirRequests[id], func(theirs []byte) bool { return bytes.Equal(theirs, request) }) {
					t.Errorf("register %04x leaves as %x, and from mstreg as %x", id, request, theirRequests[id])
				}
			}
		}
		mutex.Unlock()
		if len(ourRequests) != 8 {
			t.Errorf("%d registers were asked for", len(ourRequests))
		}
	}
}
