package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Holding is what came of the hold command.
type Holding struct {
	Request incident.HoldRequest
	Answers []HoldAnswer
}

// HoldAnswer is one host's receipt, or the reason that there is none.
type HoldAnswer struct {
	incident.HoldReceipt
	// Address is empty for the host on which the command runs.
	Address string
	Err     error
}

func (a *HoldAnswer) took() bool { return a.Err == nil && a.Matched }

// Text says which hosts took the request, which had nothing that matches and which failed, and gives the silence.
func (h *Holding) Text() string {
	var out strings.Builder
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			out.WriteString(title + ":\n")
		}
		for _, line := range lines {
			out.WriteString("  " + text.Printable(line) + "\n")
		}
	}
	if h.Request.Duration == 0 {
		list("Ended", h.taken(endedWords))
	} else {
		list("Held for "+h.duration(), h.taken(heldWords))
	}
	list("Nothing matches on", h.unmatched())
	list("Not reached, or refused", h.failed())
	if h.Request.Duration > 0 {
		list("To silence the alerts that are open already, or that compare hosts", h.silences())
	}
	return out.String()
}

// Failure is nil if every host answered, and each name meant something on one of them.
func (h *Holding) Failure() error {
	failed := 0
	unknown := slices.Clone(h.Request.Names)
	for _, answer := range h.Answers {
		if answer.Err != nil {
			failed++
			continue
		}
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return !slices.Contains(answer.Unknown, name) })
	}
	switch {
	case failed > 0:
		return fmt.Errorf("%d of %s did not confirm it; it is safe to repeat the command",
			failed, text.Counted(len(h.Answers), "host"))
	case len(unknown) > 0:
		return errors.New("no host knows a port, switch or cable as " + text.Printable(strings.Join(unknown, " or ")))
	}
	return nil
}

// duration is in whole seconds, as amtool takes it.
func (h *Holding) duration() string {
	return model.Duration(max(h.Request.Duration.Round(time.Second), time.Second)).String()
}

// taken has a line for each group of hosts that did the same.
func (h *Holding) taken(describe func(*incident.HoldReceipt) string) (lines []string) {
	var alike stats.Groups[string, string]
	for _, answer := range h.Answers {
		if !answer.took() {
			continue
		}
		words := describe(&answer.HoldReceipt)
		if answer.Unsaved {
			words += "; a restart undoes this, since the exporter cannot write its state file"
		}
		alike.Add(words, answer.Node)
	}
	for words, nodes := range alike.All() {
		lines = append(lines, hostList(nodes)+": "+words)
	}
	return lines
}

func heldWords(receipt *incident.HoldReceipt) string {
	var covered []string
	if receipt.WholeHost {
		covered = append(covered, incident.Hold{}.Name())
	} else if receipt.Ports > 0 {
		covered = append(covered, text.Counted(receipt.Ports, "port"))
	}
	if receipt.Cables > 0 {
		covered = append(covered, text.Counted(receipt.Cables, "swept cable"))
	}
	return strings.Join(covered, " and ")
}

func endedWords(receipt *incident.HoldReceipt) string {
	const mostNamed = 5
	words := text.Counted(receipt.Ended, "hold")
	if len(receipt.Remaining) > 0 {
		words += "; still on hold: " + text.List(receipt.Remaining, mostNamed)
	}
	return words
}

func (h *Holding) unmatched() []string {
	var nodes []string
	for _, answer := range h.Answers {
		if answer.Err == nil && !answer.Matched {
			nodes = append(nodes, answer.Node)
		}
	}
	if nodes == nil {
		return nil
	}
	return []string{hostList(nodes)}
}

// failed has a line for each reason. It quotes the first error of each, since the others differ by their address.
func (h *Holding) failed() (lines []string) {
	var addresses stats.Groups[probe.Reason, string]
	first := map[probe.Reason]error{}
	for _, answer := range h.Answers {
		if answer.Err == nil {
			continue
		}
		reason := probe.ReasonOf(answer.Err)
		addresses.Add(reason, answer.Address)
		if first[reason] == nil {
			first[reason] = answer.Err
		}
	}
	for reason, alike := range addresses.All() {
		lines = append(lines, hostList(alike)+": "+first[reason].Error())
	}
	return lines
}
