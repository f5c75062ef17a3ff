package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// hostPath is a path with the host that starts it.
type hostPath struct {
	*Path
	host *Host
	// name is the host's, or empty in its own report.
	name string
}

func (h *Host) ownPaths(name string) (paths []hostPath) {
	for i := range h.Paths {
		paths = append(paths, hostPath{&h.Paths[i], h, name})
	}
	return paths
}

func (p hostPath) from() string { return cmp.Or(text.Join(" ", p.name, p.label()), p.host.Node) }

func (p hostPath) to() string {
	to := text.Join(" ", p.Peer, p.peerPlace().label())
	if p.Transport == probe.TCP {
		to += " (TCP)"
	}
	return to
}

func (h *Host) unblamedPaths() (paths []hostPath) {
	for _, path := range node.JudgeFleet([]node.Member{h.member()}).Unblamed {
		paths = append(paths, hostPath{&h.Paths[path.Index], h, ""})
	}
	return paths
}

func badPathSection(paths []hostPath) render.Section {
	s := render.Section{
		Title: "Bad paths",
		Caption: "These paths were slow or failed twice in a row, and no port in this report is blamed. " +
			"The fault may be at either end or " +
			"on a switch between them: run `ib_exporter probe` from each end to a third host.",
	}
	for _, path := range paths {
		s.Items = append(s.Items, render.Item{
			Level: problem.LevelWarning, Label: path.from() + " to " + path.to(),
			Text: text.Join("; ", path.Bandwidth.trouble(probe.Bandwidth), path.Latency.trouble(probe.Latency)),
		})
	}
	return s
}

func (o Outcome) trouble(kind probe.Kind) string {
	switch o.Grade {
	case probe.GradeSlow:
		return text.Join(": ", "slow", o.Shortfall)
	case probe.GradeGood:
		return ""
	default:
		return text.Join(": ", string(kind)+" "+o.verdict(true), o.Error)
	}
}

const (
	bandwidthCaption = "Figures are in Gb/s. A path is slow below its limit. " +
		"The ceiling is the most that its ends can carry. Where PCIe sets it, a link that has slowed to that still passes."
	latencyCaption = "Figures are in microseconds. A path is slow when its median is above its limit. " +
		"A write is half a round trip, a read a whole one."
)

func bandwidthSection(paths []hostPath) render.Section {
	g := render.NewTable("FROM", "TO", "WRITE", "READ", "LIMIT", "CEILING", "AGE", "RESULT").NamedBy(2)
	g.In("Gb/s", "WRITE", "READ", "LIMIT", "CEILING").AlignRight("AGE")
	for _, p := range paths {
		o := p.Bandwidth
		g.AddAt(o.Level, p.from(), p.to(), unit.Gigabits(o.Write.BytesPerSecond), unit.Gigabits(o.Read.BytesPerSecond),
			unit.Gigabits(p.MinBandwidth), unit.Gigabits(p.Ceiling), ageCell(o.Age),
			o.verdict(p.limited(probe.Bandwidth)))
	}
	caption := text.Join(" ", bandwidthCaption, unlimitedCaption(paths, probe.Bandwidth))
	return render.Section{Title: "Bandwidth", Caption: caption, Tables: []*render.Table{g}}
}

func latencySection(paths []hostPath) render.Section {
	g := render.NewTable("FROM", "TO", "WRITE", "WRITE P99", "WRITE LIMIT", "READ", "READ P99", "READ LIMIT", "AGE",
		"RESULT").NamedBy(2)
	g.In("µs", "WRITE", "WRITE P99", "WRITE LIMIT", "READ", "READ P99", "READ LIMIT").AlignRight("AGE")
	for _, p := range paths {
		o := p.Latency
		g.AddAt(o.Level, p.from(), p.to(), unit.Microseconds(o.Write.Median), unit.Microseconds(o.Write.P99),
			unit.Microseconds(p.MaxWriteLatency),
			unit.Microseconds(o.Read.Median), unit.Microseconds(o.Read.P99), unit.Microseconds(p.MaxReadLatency),
			ageCell(o.Age), o.verdict(p.limited(probe.Latency)))
	}
	caption := text.Join(" ", latencyCaption, unlimitedCaption(paths, probe.Latency))
	return render.Section{Title: "Latency", Caption: caption, Tables: []*render.Table{g}}
}

// unlimitedCaption tells how to judge a figure that has no limit, if there is one.
func unlimitedCaption(paths []hostPath, kind probe.Kind) string {
	unjudged := func(p hostPath) bool {
		outcome := p.Latency
		if kind == probe.Bandwidth {
			outcome = p.Bandwidth
		}
		return outcome.Write != Sample{} && !p.limited(kind)
	}
	switch {
	case !slices.ContainsFunc(paths, unjudged):
		return ""
	case kind == probe.Bandwidth:
		return "A figure with no limit shows only that data gets through; to have it judged, declare `min_bandwidth_gbps`."
	default:
		return "A figure with no limit shows only that the peer answers; to have it judged, declare `max_write_latency`."
	}
}

// partnersCaption says that a host's paths are few by design. It is empty if they reach every peer.
func (h *Host) partnersCaption() string {
	partners := map[string]bool{}
	for _, path := range h.Paths {
		partners[path.Peer] = true
	}
	if h.Peers == nil || h.Peers.Excerpt || len(partners) >= h.Peers.Listed-1 {
		return ""
	}
	return fmt.Sprintf("By design each port probes only a few partners: these are %d of the %d hosts in the peer list. "+
		"`ib_exporter probe HOST` measures the paths to any other.", len(partners), h.Peers.Listed)
}

func (h *Host) pathSections() []render.Section {
	paths := h.ownPaths("")
	bandwidth := bandwidthSection(paths)
	bandwidth.Caption = text.Join(" ", h.partnersCaption(), bandwidth.Caption)
	return []render.Section{bandwidth, latencySection(paths), h.recentSection()}
}

// shownAttempts is how many recent probes a report lists, so that the inventory after them is easy to
// find. The JSON has them all.
const shownAttempts = 20

func (h *Host) recentSection() render.Section {
	g := render.NewTable("PORT", "PEER", "AGE", "PROBE", "RESULT", "DETAIL").NamedBy(2)
	g.AlignRight("AGE")
	for _, a := range h.Recent[:min(len(h.Recent), shownAttempts)] {
		g.AddAt(a.Level, a.label(), a.Peer, ageCell(a.Age), fmt.Sprintf("%s, %s", a.Kind, a.Purpose),
			a.verdict(h.limits(a)),
			cmp.Or(a.Error, text.Join(", ", a.Write.words("write"), a.Read.words("read"))))
	}
	return render.Section{
		Title: "Recent probes", Caption: "Latency probes that went well are left out.", Tables: []*render.Table{g},
	}
}

// limits reports whether the paths of an attempt's port have a limit for its kind of probe.
func (h *Host) limits(a Attempt) bool {
	return slices.ContainsFunc(h.Paths, func(p Path) bool { return p.Place == a.Place && p.limited(a.Kind) })
}

func (p *Path) limited(kind probe.Kind) bool {
	if kind == probe.Bandwidth {
		return p.MinBandwidth > 0
	}
	return p.MaxWriteLatency+p.MaxReadLatency > 0
}

func (s Sample) words(operation string) string {
	switch {
	case s.BytesPerSecond > 0:
		return operation + " " + unit.BitRate(s.BytesPerSecond)
	case s.Median > 0:
		return operation + " " + unit.Latency(time.Duration(s.Median*1e9))
	default:
		return ""
	}
}

// verdict calls a result good only if it is shown beside a limit that it met.
func (o Outcome) verdict(limited bool) string {
	var grade, attempt string
	switch {
	case o.Grade == probe.GradeGood && !limited:
		grade = "measured, no limit applies"
	case o.Grade == probe.GradeGood || o.Grade == probe.GradeSlow:
		grade = string(o.Grade)
	case o.Write != Sample{}:
		grade = "not judged, as a job was running"
	}
	if o.Outdated {
		grade = "old: " + grade + ", but the path has failed since"
	}
	switch {
	case o.Reason == "":
	case o.Reason.Skip() && o.Failing != nil && o.Grade == probe.GradeUnreachable:
		attempt = fmt.Sprintf("failing for %s: %s; the latest try was skipped", ageCell(o.Failing), probe.Unreachable.Words())
	case o.Reason.Skip() && o.Failing != nil:
		attempt = fmt.Sprintf("failing for %s, and now skipped: %s", ageCell(o.Failing), o.Reason.Words())
	case o.Reason.Skip():
		attempt = "skipped: " + o.Reason.Words()
	case o.Failing != nil:
		attempt = fmt.Sprintf("failing for %s: %s", ageCell(o.Failing), o.Reason.Words())
	default:
		attempt = "failed: " + o.Reason.Words()
	}
	if o.NextTry != nil {
		attempt = text.Join("; ", attempt, "not tried; next try in "+ageCell(o.NextTry))
	}
	return cmp.Or(text.Join("; then ", grade, attempt), "pending")
}

func ageCell(seconds *float64) string {
	if seconds == nil {
		return ""
	}
	return unit.Age(*seconds)
}
