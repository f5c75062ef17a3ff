// Package slurm drains and resumes a node with scontrol, and counts with sinfo.
package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/drain"
)

// Node implements drain.Scheduler.
type Node struct {
	Name string
	// ScriptDirectory is where the health check kept its files when it was a shell script.
	ScriptDirectory string

	// comment is the node's Comment as it was last seen.
	comment string
}

// Look implements drain.Scheduler.
func (n *Node) Look(ctx context.Context) (drain.Standing, error) {
	shown, err := run(ctx, "scontrol", "show", "node", n.Name)
	if err != nil {
		return drain.Standing{}, err
	}
	return n.read(shown)
}

// signedReason is how scontrol shows a reason, with who set it and when: "bad fan [root@1767225600]".
var signedReason = regexp.MustCompile(`^(.*) \[[^\[]*@(\d+)\]$`)

func (n *Node) read(shown string) (standing drain.Standing, err error) {
	state, _, _ := strings.Cut(field(shown, "State"), " ")
	if state == "" {
		return standing, fmt.Errorf("scontrol shows no state for the node %s", n.Name)
	}
	// A "*" marks a node that does not respond.
	flags := strings.Split(strings.ReplaceAll(state, "*", ""), "+")
	has := func(names ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(names, flag) })
	}
	n.comment = field(shown, "Comment")
	if match := signedReason.FindStringSubmatch(field(shown, "Reason")); match != nil && has("DRAIN") {
		standing.Claim = parseReason(n.Name, match[1])
		if seconds, err := strconv.ParseInt(match[2], 10, 64); err == nil && standing.Claim == nil {
			standing.Claim = n.claimOfScript(match[0], match[1], time.Unix(seconds, 0))
		}
	}
	switch {
	case has("DOWN", "FAIL"):
		standing.HandsOff = "Slurm has the node down"
	case has("DRAIN") && standing.Claim == nil:
		standing.HandsOff = "someone else has drained the node"
	case has("MAINT", "MAINTENANCE"):
		standing.HandsOff = "the node is in a maintenance reservation"
	case has("REBOOT_REQUESTED", "REBOOT_ISSUED") && standing.Claim != nil:
		standing.HandsOff = "the node is about to reboot"
	}
	return standing, nil
}

// appended matches what slurmctld adds to the reason of a node that reboots or is switched off, as for a repair.
var appended = regexp.MustCompile(
	`(?: : (?:Not responding|Node unexpectedly rebooted|ResumeTimeout reached|reboot (?:issued|complete|timed out)))+$`)

func parseReason(node, reason string) *drain.Claim {
	return drain.ParseReason(node, appended.ReplaceAllString(reason, ""))
}

// field returns the rest of the first line that begins with a name.
func field(shown, name string) string {
	_, rest, _ := strings.Cut(shown, "\n   "+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimRight(value, " ")
}

// Count implements drain.Scheduler.
func (n *Node) Count(ctx context.Context) (*drain.Census, error) {
	listed, err := run(ctx, "sinfo", "--all", "--Node", "--noheader", "--format=%N|%R|%T|%E")
	if err != nil {
		return nil, err
	}
	return n.census(listed), nil
}

// census reads a line for each node in each of its partitions.
func (n *Node) census(listed string) *drain.Census {
	census := &drain.Census{Cluster: drain.Pool{Name: "the cluster"}}
	partitions := map[string]*drain.Pool{}
	seen := map[string]bool{}
	var own []*drain.Pool
	for line := range strings.Lines(listed) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		if len(fields) < 4 { // It continues someone's reason.
			continue
		}
		node, partition, state, reason := fields[0], fields[1], fields[2], fields[3]
		// "~" marks a node that is powered down, and "%" one that is about to be. A cloud's partition may list a
		// thousand for the twenty that run, and a share of those would be no limit. Our own drains count even then.
		if strings.ContainsAny(state, "~%") && node != n.Name && !strings.HasPrefix(reason, drain.Prefix) {
			continue
		}
		if partitions[partition] == nil {
			partitions[partition] = &drain.Pool{Name: "partition " + partition}
		}
		n.countIn(partitions[partition], node, reason)
		if !seen[node] {
			n.countIn(&census.Cluster, node, reason)
		}
		seen[node] = true
		if node == n.Name {
			own = append(own, partitions[partition])
		}
	}
	for _, pool := range own {
		census.Partitions = append(census.Partitions, *pool)
	}
	return census
}

func (n *Node) countIn(pool *drain.Pool, node, reason string) {
	pool.Size++
	if node == n.Name || !strings.HasPrefix(reason, drain.Prefix) {
		return
	}
	if claim := parseReason(node, reason); claim != nil {
		pool.Out = append(pool.Out, drain.Drained{Node: node, Since: claim.Since})
	} else if mayBeOfScript(reason) {
		pool.Out = append(pool.Out, drain.Drained{Node: node})
	}
}

// Drain implements drain.Scheduler.
func (n *Node) Drain(ctx context.Context, reason string) error {
	return n.update(ctx, "State=DRAIN", "Reason="+reason)
}

// Resume implements drain.Scheduler. Unlike RESUME, UNDRAIN changes nothing but the drain.
func (n *Node) Resume(ctx context.Context) error { return n.update(ctx, "State=UNDRAIN") }

// Tell implements drain.Scheduler. A drain shows in its reason, but a node in service has none. So the Comment says
// that the limit holds a node back, unless someone else uses it.
func (n *Node) Tell(ctx context.Context, outcome drain.Outcome) error {
	comment := ""
	if outcome.State == drain.HeldBack {
		comment = strings.TrimSpace(drain.Prefix + drain.Plain(outcome.Words))
	}
	isOurs := n.comment == "" || strings.HasPrefix(n.comment, drain.Prefix)
	if !isOurs || comment == n.comment {
		return nil
	}
	return n.update(ctx, "Comment="+comment)
}

func (n *Node) update(ctx context.Context, settings ...string) error {
	_, err := run(ctx, "scontrol", append([]string{"update", "NodeName=" + n.Name}, settings...)...)
	return err
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	// A person's own settings for these programs would hide nodes, or change the format.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SINFO_") || strings.HasPrefix(variable, "SCONTROL_")
	})
	command.Env = append(command.Env, "LC_ALL=C", "SLURM_TIME_FORMAT=%s")
	command.WaitDelay = time.Second
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); err != nil {
		// scontrol prints some of its errors on standard output.
		said := strings.Join(strings.Fields(stderr.String()+stdout.String()), " ")
		return "", fmt.Errorf("%s %s: %w: %.300s", program, args[0], err, said)
	}
	return stdout.String(), nil
}
