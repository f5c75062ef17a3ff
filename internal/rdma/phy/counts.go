package phy

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"
)

const (
	maxLanes = 8
	// maxBins is the room in PPCNT's histogram.
	maxBins = 21

	protocolInfiniBand = 1
	protocolEthernet   = 4
)

func (r *Round) protocol() uint8 { return r.replies[askOperation].data().u8(0x01) >> 4 }

// width is how many lanes the port has. Where the device does not say, it is the active width or else four.
func (r *Round) width() int {
	if width := int(r.replies[askLanes].u8(3)); width >= 1 && width <= maxLanes {
		return width
	}
	active := r.replies[askOperation].data().u16(0x14)
	if r.protocol() == protocolInfiniBand && (active == 1 || active == 2) {
		return int(active)
	}
	return 4
}

func (r *Round) addCounts(reading *Reading) {
	add := func(question Question, offset int, counter Counter, of string) {
		if data := r.replies[question].data(); data.has(offset, 8) {
			reading.Counts = append(reading.Counts, Count{counter, of, binary.BigEndian.Uint64(data[offset:])})
		}
	}
	if data := r.replies[askErrors].data(); data.has(0, 8) {
		const mostMilliseconds = math.MaxInt64 / uint64(time.Millisecond)
		reading.Counting = time.Duration(min(binary.BigEndian.Uint64(data), mostMilliseconds)) * time.Millisecond
	}
	add(askErrors, 0x08, ReceivedBits, "")
	add(askErrors, 0x10, SymbolErrors, "")
	add(askErrors, 0x18, CorrectedBits, "")
	for lane := range r.width() {
		add(askErrors, 0x20+8*lane, RawErrors, strconv.Itoa(lane))
	}
	add(askErrors, 0x7c, EffectiveErrors, "")
	for i, outcome := range [...]string{"received", "rejected", "uncorrectable", "sent", "sent_again"} {
		add(askRetransmission, 8*i, Retransmission, outcome)
	}
	add(askRetransmission, 0x28, RetryEvents, "retry")
	add(askRetransmission, 0x30, RetryEvents, "sync")
	for i, bin := range binsOf(r.replies[askBins]) {
		add(askHistogram, 8*i, Codewords, bin)
	}
}

// binsOf names the histogram's bins, from PPHCR. It stops at a bin that overlaps the one before.
func binsOf(register fields) (bins []string) {
	const noFEC, sixBits = 0, 0x3f
	if register.u8(0)>>4 == noFEC {
		return nil
	}
	next := 0
	for i := 0; i < min(int(register.u8(5)), maxBins) && register.has(0x10+4*i, 4); i++ {
		low := int(register[0x13+4*i] & sixBits)
		high := int(register[0x11+4*i] & sixBits)
		if low < next || high < low {
			break
		}
		bins = append(bins, Bin(low, high))
		next = high + 1
	}
	return bins
}

// Bin names a range of repaired symbols, like "3" or "8-15".
func Bin(low, high int) string {
	if low == high {
		return strconv.Itoa(low)
	}
	return strconv.Itoa(low) + "-" + strconv.Itoa(high)
}
