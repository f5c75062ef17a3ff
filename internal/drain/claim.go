package drain

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// Prefix begins all that drain writes into a scheduler.
	Prefix = "ib_exporter: "
	// ByHandPrefix follows it in the reason of a node that waits for a person.
	ByHandPrefix = "twice in a day, resume by hand: "
	// UncountedMark stands before the seal of a drain that may yet be undone.
	UncountedMark = "; uncounted"
)

// Claim is a drain of ours, as the scheduler remembers it.
type Claim struct {
	// Words tell a person what is wrong.
	Words string
	// Since is when the node was drained, in whole seconds.
	Since  time.Time
	Wants  []Want
	ByHand bool
	// Uncounted is true until the drain has been seen to be within the limit. Whichever check finds it so counts again.
	Uncounted bool
}

// Reason writes a claim as one line, such as:
//
//	ib_exporter: link_down on mlx5_2:1: is down [since 1767225600; wants mlx5_2:1@0000:3b:00.0=400; seal 5e0b21c7]
//
// The seal is a checksum of the node's name and the rest. A reason that a person has amended, or copied to another
// node, is thereby theirs. The format is stored, so every later release must read it.
func (c *Claim) Reason(node string) string {
	var reason strings.Builder
	reason.WriteString(Prefix)
	if c.ByHand {
		reason.WriteString(ByHandPrefix)
	}
	fmt.Fprintf(&reason, "%s [since %d", Plain(c.Words), c.Since.Unix())
	if len(c.Wants) > 0 {
		reason.WriteString("; wants")
	}
	for _, want := range c.Wants {
		reason.WriteString(" " + want.format())
	}
	if c.Uncounted {
		reason.WriteString(UncountedMark)
	}
	return seal(node, reason.String())
}

// Plain makes words safe for every scheduler. scontrol drops a quote at the end of a value, and "|" separates the
// fields of Slurm's output.
func Plain(words string) string {
	return strings.NewReplacer(`"`, "'", "|", "/").Replace(text.Printable(words))
}

func seal(node, body string) string {
	return fmt.Sprintf("%s; seal %08x]", body, crc32.ChecksumIEEE([]byte(node+" "+body)))
}

const trafficMark = "+traffic"

func (w Want) format() string {
	name := fmt.Sprintf("%s:%d", url.QueryEscape(w.ID.Device), w.ID.Number)
	formatted := text.Join("@", name, w.Address) + "=" + strconv.FormatFloat(w.Gbps, 'f', -1, 64)
	if w.Traffic {
		formatted += trafficMark
	}
	for _, kind := range w.Retests {
		formatted += "+" + string(kind)
	}
	return formatted
}

var (
	reasonPattern = regexp.MustCompile(
		`^(` + Prefix + `(` + ByHandPrefix + `)?(.*) \[since (-?\d+)(?:; wants ([^;\[]+))?` +
			`(` + UncountedMark + `)?); seal [0-9a-f]{8}\]$`)
	wantPattern = regexp.MustCompile(`^([^:]*):(\d+)(?:@([^=]+))?=([\d.]+)(\` + trafficMark + `)?((?:\+\w+)*)$`)
)

// ParseReason returns nil unless Reason has written these very words for this node.
func ParseReason(node, reason string) *Claim {
	match := reasonPattern.FindStringSubmatch(reason)
	if match == nil || seal(node, match[1]) != reason {
		return nil
	}
	since, err := strconv.ParseInt(match[4], 10, 64)
	if err != nil {
		return nil
	}
	claim := &Claim{ByHand: match[2] != "", Words: match[3], Since: time.Unix(since, 0), Uncounted: match[6] != ""}
	for field := range strings.FieldsSeq(match[5]) {
		want, valid := parseWant(field)
		if !valid {
			return nil
		}
		claim.Wants = append(claim.Wants, want)
	}
	return claim
}

func parseWant(field string) (want Want, valid bool) {
	match := wantPattern.FindStringSubmatch(field)
	if match == nil {
		return want, false
	}
	var nameErr, numberErr, rateErr error
	want.ID.Device, nameErr = url.QueryUnescape(match[1])
	want.ID.Number, numberErr = strconv.Atoi(match[2])
	want.Address = match[3]
	want.Gbps, rateErr = strconv.ParseFloat(match[4], 64)
	want.Traffic = match[5] != ""
	for _, kind := range strings.Split(match[6], "+")[1:] {
		want.Retests = append(want.Retests, problem.Kind(kind))
	}
	return want, nameErr == nil && numberErr == nil && rateErr == nil
}

// add takes in a want. An exporter that has lost its history may ask less of a port, so the greater demand stands.
func (c *Claim) add(want Want) {
	at := slices.IndexFunc(c.Wants, func(old Want) bool { return old.is(want.Slot) })
	if at < 0 {
		c.Wants = append(c.Wants, want)
		return
	}
	want.Gbps = max(want.Gbps, c.Wants[at].Gbps)
	want.Traffic = want.Traffic || c.Wants[at].Traffic
	want.Retests = slices.Concat(want.Retests, c.Wants[at].Retests)
	slices.Sort(want.Retests)
	want.Retests = slices.Compact(want.Retests)
	c.Wants[at] = want
}
