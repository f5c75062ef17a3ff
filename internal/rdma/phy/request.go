package phy

import (
	"iter"
	"slices"
)

// This file is the only place that builds a register request. Reading can do
// harm: one bit of PPCNT clears the counters even in a Get, and some pages clear
// flags. So a Request can be only one of those listed here, and differ in its port or its fan alone.

// Question is one of the few register reads that may be sent.
type Question uint8

// The questions, in the order in which a Round asks them.
const (
	askOperation Question = iota
	askLastDown
	askAdvice
	askModuleMicrowatts
	askModuleDBm
	askLanes
	askErrors
	askRetransmission
	askBins
	askHistogram
	// askPortNumber is for switches, outside rounds.
	askPortNumber
	// The rest are about a switch's own hardware, and a HardwareRound asks them.
	askTemperature
	askSupplies
	askIdentity
	askUptime
	askFans
	askFansOutOfRange
	askFanSpeed
	askFanLimits
	questionCount
)

// QueriesPerPort is the most that one Round asks.
const QueriesPerPort = int(askPortNumber)

// The registers.
const (
	pmlp  = 0x5002
	ppcnt = 0x5008
	plib  = 0x500a
	pddr  = 0x5031
	pphcr = 0x503e
	mfcr  = 0x9001
	mfsm  = 0x9003
	mfsl  = 0x9004
	fore  = 0x9007
	mtmp  = 0x900a
	msps  = 0x900d
	mgir  = 0x9020
	msgi  = 0x9021
)

// Index is the start of a register, which says what is wanted. All that follows it is sent as zeros.
// It must not grow: one bit in the ninth byte of MTMP resets the peak temperature.
type Index [8]byte

// Where an Index has its fields.
const (
	fanByte       = 0
	portByte      = 1
	numberingByte = 2
	groupByte     = 3
	unitByte      = 4
	pageByte      = 7

	byInfiniBandNumber = 0x40
	inMicrowatts       = 0x20
)

var questions = [questionCount]struct {
	register uint16
	size     int
	index    Index
}{
	askOperation:        {pddr, 256, Index{pageByte: 0}},
	askLastDown:         {pddr, 256, Index{pageByte: 6}},
	askAdvice:           {pddr, 256, Index{pageByte: 1}},
	askModuleMicrowatts: {pddr, 256, Index{pageByte: 3, unitByte: inMicrowatts}},
	askModuleDBm:        {pddr, 256, Index{pageByte: 3}},
	askLanes:            {pmlp, 64, Index{}},
	askErrors:           {ppcnt, 256, Index{groupByte: 0x16}},
	askRetransmission:   {ppcnt, 256, Index{groupByte: 0x22}},
	askBins:             {pphcr, 92, Index{}},
	askHistogram:        {ppcnt, 256, Index{groupByte: 0x23}},
	askPortNumber:       {plib, 16, Index{}},
	askTemperature:      {mtmp, 32, Index{}}, // Sensor 0 is the hottest point of the chip.
	askSupplies:         {msps, 160, Index{}},
	askIdentity:         {msgi, 128, Index{}},
	askUptime:           {mgir, 160, Index{}},
	askFans:             {mfcr, 8, Index{}},
	askFansOutOfRange:   {fore, 12, Index{}},
	askFanSpeed:         {mfsm, 8, Index{}},
	askFanLimits:        {mfsl, 12, Index{}},
}

// Port is a port as a device's registers number it.
type Port struct {
	Number uint8
	// InfiniBand is true when Number is the one that the subnet knows, rather than the chip's own.
	InfiniBand bool
}

// AdapterPort is the port of any function of an adapter.
func AdapterPort() Port { return Port{Number: 1} }

// Request reads one register of one port, of one fan or of a whole switch. What does not apply is zero.
type Request struct {
	question Question
	port     Port
	fan      uint8
}

// mostFans is how many tachometers the registers can number.
const mostFans = 16

func (q Question) isAboutPort() bool { return q <= askPortNumber }

func (q Question) isAboutFan() bool { return q == askFanSpeed || q == askFanLimits }

// PortNumberRequest asks a switch which InfiniBand port one of its chip's ports is.
func PortNumberRequest(local uint8) Request {
	return Request{question: askPortNumber, port: Port{Number: local}}
}

// Requests yields every Request that can exist, for tests to inspect.
func Requests() iter.Seq[Request] {
	var all []Request
	for question := range questionCount {
		switch {
		case question.isAboutPort():
			for i := range 1 << 9 {
				all = append(all, Request{question: question, port: Port{Number: uint8(i), InfiniBand: i >= 1<<8}})
			}
		case question.isAboutFan():
			for fan := range uint8(mostFans) {
				all = append(all, Request{question: question, fan: fan})
			}
		default:
			all = append(all, Request{question: question})
		}
	}
	return slices.Values(all)
}

// Register is the register's id.
func (r Request) Register() uint16 { return questions[r.question].register }

// Size is the register's length in bytes.
func (r Request) Size() int { return questions[r.question].size }

// Index returns the start of the register as it is sent. The rest is zeros.
func (r Request) Index() Index {
	index := questions[r.question].index
	index[fanByte] = r.fan
	index[portByte] = r.port.Number
	if r.port.InfiniBand && r.Register() != pmlp && r.Register() != plib {
		index[numberingByte] = byInfiniBandNumber
	}
	return index
}

// answeredBy holds when a reply repeats the fan, or the port and the group or page, that were asked for.
func (r Request) answeredBy(reply []byte) bool {
	const groupMask = 0x3f
	index := r.Index()
	if len(reply) < len(index) {
		return false
	}
	if !r.question.isAboutPort() {
		return !r.question.isAboutFan() || reply[fanByte]%mostFans == r.fan
	}
	samePort := r.port.InfiniBand || reply[portByte] == index[portByte]
	sameGroup := r.Register() != ppcnt || reply[groupByte]&groupMask == index[groupByte]
	samePage := r.Register() != pddr || reply[pageByte] == index[pageByte]
	return samePort && sameGroup && samePage
}

// PortNumber decodes the reply to a PortNumberRequest. It is 0 for a chip's port that is not in use.
func (r Request) PortNumber(reply []byte) int {
	if !r.answeredBy(reply) {
		return 0
	}
	return int(fields(reply).u16(2) & 0x3ff)
}
