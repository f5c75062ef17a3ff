package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
)

// Fleet is the report on several running exporters.
type Fleet struct {
	Status health.Level `json:"status"`
	Time   time.Time    `json:"time"`
	Hosts  List[Member] `json:"hosts"`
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

// NewFleet takes the worst of its members' levels. A bad path is a warning
// about the fleet even when it is no host's problem.
func NewFleet(members []Member, now time.Time) *Fleet {
	fleet := &Fleet{Status: health.LevelOK, Time: now.UTC().Truncate(time.Second), Hosts: members}
	uses := map[string]int{}
	for i := range members {
		uses[members[i].Node]++
	}
	for i := range members {
		member := &members[i]
		if member.name = member.Node; member.Node == "" || uses[member.Node] > 1 {
			member.name = member.Address
		}
		fleet.Status = fleet.Status.Worse(member.Status)
	}
	if len(fleet.unblamedPaths()) > 0 {
		fleet.Status = fleet.Status.Worse(health.LevelWarning)
	}
	return fleet
}

// Write prints the report.
func (f *Fleet) Write(w io.Writer, style Style) error { return write(w, f, style) }

func (f *Fleet) paths() (paths []hostPath) {
	for i := range f.Hosts {
		paths = append(paths, f.Hosts[i].ownPaths(f.Hosts[i].name)...)
	}
	return paths
}

func (f *Fleet) unblamedPaths() []hostPath {
	byNode := make(map[string]*Host, len(f.Hosts))
	for i := range f.Hosts {
		byNode[f.Hosts[i].Node] = &f.Hosts[i].Host
	}
	return unblamedPaths(f.paths(), func(node string) *Host { return byNode[node] })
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
	var hosts groups[string]
	for i := range f.Hosts {
		hosts.add(f.Hosts[i].standing(), f.Hosts[i].name)
	}
	var parts []string
	for _, standing := range []string{"critical", "warning", "unknown", noAnswer, "ok"} {
		switch names := hosts.names[standing]; {
		case names == nil:
		case withNames && standing != "ok":
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(names), standing, hostList(names)))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", len(names), standing))
		}
	}
	tally := counted(len(f.Hosts), "host") + ": " + strings.Join(parts, ", ")
	if bad := len(f.unblamedPaths()); bad > 0 {
		tally += "; " + counted(bad, "bad path") + ", no port blamed"
	}
	return tally
}

func (f *Fleet) line() string { return OneLine(f.Status, f.tally(true)) }
