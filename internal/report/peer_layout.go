package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// pending holds for a host that starts probes, and has no result to judge yet.
func (h *Host) pending() bool {
	return h.Peers != nil && !h.Peers.Excerpt &&
		!slices.ContainsFunc(h.Paths, func(path Path) bool { return path.Status != probe.PathPending })
}

// words reads like "2 peers refuse the token; 1 peer is down". p may be nil.
func (p *Peers) words() string {
	if p == nil {
		return ""
	}
	clause := func(count int, one, several string) string {
		switch count {
		case 0:
			return ""
		case 1:
			return "1 peer " + one
		default:
			return text.Counted(count, "peer") + " " + several
		}
	}
	return text.Join("; ", clause(p.Refusing, "refuses the token", "refuse the token"),
		clause(p.Down, "is down", "are down"))
}

// hidden is how many unreached peers are only counted. p may be nil.
func (p *Peers) hidden() int {
	if p == nil {
		return 0
	}
	return max(0, p.Refusing+p.Down-len(p.Unreached))
}

// pathTally reads like "2 ok, 1 bad".
func (h *Host) pathTally() string {
	if h.pending() {
		return text.Join("; ", "pending", h.Peers.words())
	}
	counts := map[probe.PathStatus]int{}
	for i := range h.Paths {
		counts[h.Paths[i].Status]++
	}
	var parts []string
	for _, status := range []probe.PathStatus{probe.PathOK, probe.PathPending, probe.PathSuspect, probe.PathBad} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	return text.Join("; ", strings.Join(parts, ", "), h.Peers.words())
}

// hostPeer is an unreached peer with the name of the host that tried, which is empty in its own report.
type hostPeer struct {
	UnreachedPeer
	name string
}

func (h *Host) unreached(name string) (peers []hostPeer) {
	if h.Peers != nil {
		for _, peer := range h.Peers.Unreached {
			peers = append(peers, hostPeer{peer, name})
		}
	}
	return peers
}

func unreachedSection(peers []hostPeer, hidden int) render.Section {
	g := render.NewTable("FROM", "PEER", "FOR", "WHY", "DETAIL").AlignRight("FOR").NamedBy(2)
	s := render.Section{Title: "Peers that cannot be probed", Tables: []*render.Table{g}}
	for _, peer := range peers {
		g.AddAt(peer.Level, peer.name, peer.Address, ageCell(peer.Failing), peer.Reason.Words(), peer.Error)
	}
	if slices.ContainsFunc(peers, func(peer hostPeer) bool { return peer.Reason == probe.Unauthorized }) {
		s.Caption = "Where the token is refused, compare the files that `--probe.token-file` names on both hosts."
	}
	if hidden > 0 {
		s.Caption = text.Join(" ", s.Caption, fmt.Sprintf("%d more are not listed.", hidden))
	}
	return s
}
