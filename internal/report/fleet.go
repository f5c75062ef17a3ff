package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Fleet is the report on several running exporters.
type Fleet struct {
	Status problem.Level `json:"status"`
	render.Stamp
	Hosts List[Member] `json:"hosts"`
	// Unfolded lists every host and path of a large fleet.
	Unfolded bool `json:"-"`

	verdict node.FleetVerdict
}

// Member is one exporter's answer.
type Member struct {
	Address string `json:"address"`
	// Error says why there is no answer. Host is then empty, but for its status.
	Error string `json:"error,omitempty"`
	Host

	// name is the node's name, or the address where that does not tell it from the others.
	name string
}

// NewFleet has package node judge the members together.
func NewFleet(members []Member, now time.Time) *Fleet {
	fleet := &Fleet{Stamp: render.Stamp{Time: now.UTC().Truncate(time.Second)}, Hosts: members}
	uses := map[string]int{}
	judged := make([]node.Member, len(members))
	for i := range members {
		uses[members[i].Node]++
	}
	for i := range members {
		member := &members[i]
		member.name = member.Node
		if member.Node == "" || uses[member.Node] > 1 {
			member.name = member.Address
		}
		judged[i] = member.member()
	}
	fleet.verdict = node.JudgeFleet(judged)
	fleet.Status = fleet.verdict.Level
	return fleet
}

func (f *Fleet) paths() (paths []hostPath) {
	for i := range f.Hosts {
		paths = append(paths, f.Hosts[i].ownPaths(f.Hosts[i].name)...)
	}
	return paths
}

func (f *Fleet) unblamedPaths() (paths []hostPath) {
	for _, path := range f.verdict.Unblamed {
		m := &f.Hosts[path.Member]
		paths = append(paths, hostPath{&m.Paths[path.Index], &m.Host, m.name})
	}
	return paths
}

const noAnswer = "not answering"

func (m *Member) standing() string {
	if m.Error != "" {
		return noAnswer
	}
	return string(m.Status)
}

// tally reads like "512 hosts: 1 critical, 511 ok", and can name those that are not ok.
func (f *Fleet) tally(withNames bool) string {
	var hosts stats.Groups[string, string]
	for i := range f.Hosts {
		hosts.Add(f.Hosts[i].standing(), f.Hosts[i].name)
	}
	var parts []string
	for _, standing := range []string{"critical", "warning", "unknown", noAnswer, "ok"} {
		switch names := hosts.Of(standing); {
		case names == nil:
		case withNames && standing != "ok":
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(names), standing, hostList(names)))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", len(names), standing))
		}
	}
	tally := text.Counted(len(f.Hosts), "host") + ": " + strings.Join(parts, ", ")
	if refused := f.count(func(h *Host) bool { return h.Peers != nil && h.Peers.Refusing > 0 }); refused > 0 {
		tally += "; peers refuse the token of " + text.Counted(refused, "host")
	}
	if pending := f.count((*Host).pending); pending > 0 {
		tally += "; paths pending on " + text.Counted(pending, "host")
	}
	if bad := len(f.verdict.Unblamed); bad > 0 {
		tally += "; " + text.Counted(bad, "bad path") + ", no port blamed"
	}
	return tally
}

func (f *Fleet) count(chosen func(*Host) bool) (hosts int) {
	for i := range f.Hosts {
		if chosen(&f.Hosts[i].Host) {
			hosts++
		}
	}
	return hosts
}

// Line implements render.Liner.
func (f *Fleet) Line() string {
	return render.OneLine(f.Status, text.Join("; ", f.tally(true), f.worst()))
}

// worst is the most severe problem, or else the first thing that could not be told.
func (f *Fleet) worst() string {
	if worst := f.verdict.Worst; worst != nil {
		all := 0
		for i := range f.Hosts {
			all += len(f.Hosts[i].Problems)
		}
		m := &f.Hosts[worst.Member]
		return m.Problems[worst.Index].words(m.name) + andMore(all-1)
	}
	for i := range f.Hosts {
		if m := &f.Hosts[i]; m.Error != "" {
			return m.name + ": " + m.Error
		} else if len(m.Doubts) > 0 {
			return m.name + ": " + m.Doubts[0]
		}
	}
	return ""
}
