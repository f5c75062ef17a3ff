package phy

// The advice codes with which firmware says that it has none to give.
const (
	nothingWrong   = 0
	stillLooking   = 128
	nothingToOffer = 1023
)

// Given reports whether the firmware has found something to say.
func (a Advice) Given() bool {
	return a.Code != nothingWrong && a.Code != stillLooking && a.Code != nothingToOffer
}

func adviceOf(page fields) Advice {
	const textOffset, longestText = 0x0c, 200 // The rest does not fit in a datagram.
	code := page.u16(0x06)
	if code == nothingWrong {
		return Advice{}
	}
	return Advice{code, page.text(textOffset, max(0, min(len(page)-textOffset, longestText)))}
}

// LastDown is why the link last went down, as the port's firmware has it.
type LastDown struct {
	// Local is this end's reason, and Remote what the other end told it.
	Local  Reason `json:"local,omitempty"`
	Remote Reason `json:"remote,omitempty"`
	// Receiver is the end whose receiver lost the link: "local", "remote" or unknown.
	Receiver string `json:"receiver,omitempty" anonymize:"keep"`
}

func lastDownOf(page fields) LastDown {
	down := LastDown{Local: Reason(page.u8(0x07)), Remote: Reason(page.u8(0x0b))}
	if down != (LastDown{}) {
		down.Receiver = map[uint8]string{1: "local", 2: "remote"}[page.u8(0x03)&0x0f]
	}
	return down
}

// Reason returns this end's reason, unless only the other end knows why the link went down.
func (d LastDown) Reason() Reason {
	if d.Local <= unknownReason {
		return max(d.Local, d.Remote)
	}
	return d.Local
}

// Reason is a code of PDDR's link-down page. 0 means that the link has not been down.
type Reason uint8

const unknownReason = 1

var reasons = map[Reason]string{
	1:  "unknown",
	2:  "high bit error rate",
	3:  "block lock lost",
	4:  "alignment lost",
	5:  "FEC lock lost",
	6:  "PLL lock lost",
	7:  "FIFO overflow",
	8:  "false skip symbols",
	9:  "too many minor errors",
	10: "retransmission timeout",
	11: "heartbeat errors",
	12: "credit watchdog",
	13: "link integrity errors",
	14: "buffer overrun",
	15: "by command",
	16: "by command, with a high bit error rate",
	17: "by command",
	18: "by command, with a high bit error rate",
	19: "by a test command",
	20: "remote fault",
	21: "the other end retrained",
	22: "by command",
	23: "cable unplugged",
	24: "cable unreadable",
	25: "too hot",
	26: "too much current",
	27: "power budget exceeded",
	28: "raw bit error limit",
	29: "effective bit error limit",
	30: "symbol error limit",
	31: "no credits",
	32: "the other end went to sleep",
	33: "the other end was disabled",
	34: "the other end was disabled and locked",
	35: "the other end overheated",
	36: "forced by the other end",
	37: "the other end was reset",
	38: "reset",
	39: "too much retransmission",
	40: "forced by the hardware",
	41: "too hot",
	42: "failed to wake from low power",
	43: "too many recoveries",
	44: "contain mode",
	45: "bandwidth lost to retransmission",
	46: "external laser fault",
	47: "many symbol errors",
	48: "by command",
	50: "local fault",
	51: "link interruption",
	52: "debug mode",
	53: "recovery by command",
	58: "bandwidth lost to recoveries",
	59: "contain mode at the other end",
	60: "module reset",
	61: "contain mode of the receiver",
	62: "contain mode of the transmitter",
	64: "SerDes failure",
	65: "SerDes failure",
	66: "too many bad codewords in a row",
}

// String is empty for a code that has no words here, since a bare number would tell a reader nothing.
func (r Reason) String() string { return reasons[r] }
