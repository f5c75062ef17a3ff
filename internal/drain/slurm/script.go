package slurm

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// The health check was once a shell script, whose reasons have no seal. Slurm and the script's files may still hold
// its drains. This file reads them.

var (
	// scriptReason matches such as "ib_exporter: link_down on mlx5_2:1: is down".
	scriptReason = regexp.MustCompile(
		`^` + drain.Prefix + `(` + drain.ByHandPrefix + `)?((([a-z_]+)(?: on (.+?)(?::(\d+))?)?): .*)$`)
	// scriptRate finds the rate that a port had, unless that came from the config.
	scriptRate = regexp.MustCompile(`(?:expected|active before, at) ([\d.]+) Gb/s(?: \([^)]*\))?(, as the config)?`)
)

// scriptDelay is how far the script's time for a drain may be from Slurm's.
const scriptDelay = 10 * time.Second

// mayBeOfScript goes by the words alone, since another node's files cannot be read.
func mayBeOfScript(reason string) bool {
	return scriptReason.MatchString(reason) && !strings.Contains(reason, "; seal ")
}

// claimOfScript returns nil unless the script's files show that it drained the node, and that nobody has changed the
// drain since. signed is the reason with its author and its time.
func (n *Node) claimOfScript(signed, reason string, set time.Time) *drain.Claim {
	if !mayBeOfScript(reason) {
		return nil
	}
	match := scriptReason.FindStringSubmatch(reason)
	byHand, words, fault := match[1] != "", match[2], match[3]
	isUnchanged := n.scriptFile(".reason") == signed || byHand && n.scriptDrainedAt(set, fault)
	if !isUnchanged {
		return nil
	}
	claim := &drain.Claim{Words: words, Since: set}
	want := drain.Want{Traffic: drain.NeedsTraffic(problem.Kind(match[4]))}
	if kind := problem.Kind(match[4]); kind.RestsOnTime() {
		want.Retests = []problem.Kind{kind}
	}
	want.ID.Device = match[5]
	want.ID.Number, _ = strconv.Atoi(match[6]) // An adapter's problem has none.
	if rate := scriptRate.FindStringSubmatch(words); rate != nil && rate[2] == "" {
		want.Gbps, _ = strconv.ParseFloat(rate[1], 64)
	}
	if want.ID.Number > 0 {
		claim.Wants = []drain.Want{want}
		claim.ByHand = byHand && want.Traffic
	}
	return claim
}

// scriptDrainedAt searches the script's list of drains. It kept no other record of one that it left to a person.
func (n *Node) scriptDrainedAt(set time.Time, fault string) bool {
	for line := range strings.Lines(n.scriptFile(".drains")) {
		digits, listed, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, err := strconv.ParseInt(digits, 10, 64)
		if err == nil && listed == fault && clock.Within(scriptDelay, time.Unix(seconds, 0), set) {
			return true
		}
	}
	return false
}

// scriptFile is empty for a file that cannot be read, which proves no drain.
func (n *Node) scriptFile(suffix string) string {
	content, _ := os.ReadFile(filepath.Join(n.ScriptDirectory, n.Name+suffix))
	return strings.TrimSpace(string(content))
}
