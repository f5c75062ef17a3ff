package phy

import (
	"cmp"
	"strconv"
)

func adviceOf(page fields) Advice {
	const textOffset, longestText = 0x0c, 200 // The rest does not fit in a datagram.
	code := page.u16(0x06)
	if code == 0 {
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
	43: "too many recoveries",
	45: "bandwidth lost to retransmission",
	47: "many symbol errors",
	60: "module reset",
}

// String gives a code that is newer than this program as its number.
func (r Reason) String() string { return cmp.Or(reasons[r], "reason "+strconv.Itoa(int(r))) }
