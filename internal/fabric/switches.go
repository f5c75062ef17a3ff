package fabric

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// outageCables is how many cables a switch must lose together to be the likely cause.
const outageCables = 4

// switchLosses says of each switch that has lost a cable to another switch how much it has lost.
type switchLosses map[link.GUID]*switchLoss

type switchLoss struct {
	// began holds the start of the problem of each cable to another switch that is down or flapping.
	began []time.Time
	// live is true if any link of the switch is up, and steady if one to another switch is up and does not flap.
	live, steady bool
}

// loss returns the problem of a link that is down or flapping, or nil.
func (l *Link) loss() *problem.Problem {
	return cmp.Or(l.problem(problem.LinkDown), l.problem(problem.LinkFlapping))
}

func findSwitchLosses(links []Link) switchLosses {
	losses := switchLosses{}
	for i := range links {
		lost := links[i].loss()
		if lost == nil || links[i].Type() != graph.SwitchLink {
			continue
		}
		for _, end := range links[i].Ends {
			if losses[end.GUID] == nil {
				losses[end.GUID] = &switchLoss{}
			}
			losses[end.GUID].began = append(losses[end.GUID].began, lost.Since)
		}
	}
	for i := range links {
		l := &links[i]
		for _, end := range l.Ends {
			if loss := losses[end.GUID]; loss != nil && l.Up() {
				loss.live = true
				loss.steady = loss.steady || l.Type() == graph.SwitchLink && l.loss() == nil
			}
		}
	}
	return losses
}

// dark holds for a switch that has a dead link and no live one.
func (s switchLosses) dark(guid link.GUID) bool { return s[guid] != nil && !s[guid].live }

// darkEnd returns the link's end at a dark switch, or zero.
func (s switchLosses) darkEnd(l *Link) graph.End {
	for _, end := range l.Ends {
		if s.dark(end.GUID) {
			return end
		}
	}
	return graph.End{}
}

// culprit returns the end whose switch explains the loss of a cable between two switches, or zero if the cable seems
// to have failed by itself. Losses that began within the given time of each other count as one event.
func (s switchLosses) culprit(l *Link, within time.Duration) (culprit graph.End) {
	lost := l.loss()
	if lost == nil || l.Type() != graph.SwitchLink {
		return graph.End{}
	}
	if dark := s.darkEnd(l); dark.GUID != 0 {
		return dark
	}
	most := 1
	for _, end := range l.Ends {
		loss := s[end.GUID]
		together := 0
		for _, began := range loss.began {
			if began.Sub(lost.Since).Abs() <= within {
				together++
			}
		}
		suspicious := together >= outageCables || !loss.steady
		if suspicious && together > most {
			culprit = end
			most = together
		}
	}
	return culprit
}

// StrandedAdapter is a host's adapter that is cabled to a dark switch: one that has a dead link and no live one.
type StrandedAdapter struct{ Switch, Adapter link.GUID }

func (s switchLosses) strandedAdapters(links []Link) (stranded []StrandedAdapter) {
	listed := map[StrandedAdapter]bool{}
	for i := range links {
		ends := &links[i].Ends
		adapter := StrandedAdapter{Switch: ends[0].GUID, Adapter: ends[1].GUID}
		if ends[1].Role == graph.RoleHost && s.dark(adapter.Switch) && !listed[adapter] {
			listed[adapter] = true
			stranded = append(stranded, adapter)
		}
	}
	return stranded
}
