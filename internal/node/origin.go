package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

type origin int

const (
	thisMachine origin = iota
	otherMachine
	undecided
)

// origin tells a history that came with a cloned disk image from that of a host
// that was renamed or had a card replaced. Machine ids are cloned too; GUIDs are not.
func (h *History) origin(e *Evidence, matched matching) origin {
	remembered := map[guidKey]bool{}
	for _, record := range h.Ports {
		remembered[record.key()] = record.key().known()
	}
	replacedCards := map[string]bool{}
	for _, present := range matched.present {
		key := identityOf(present.device, present.port).key()
		if remembered[key] {
			return thisMachine
		}
		if present.record != nil && present.record.key().known() && key.known() {
			replacedCards[host.CardOf(present.record.PCIAddress)] = true
		}
	}
	switch {
	case len(h.Ports) == 0, h.Node == e.Node && len(replacedCards) < 2:
		return thisMachine
	case len(matched.present) == 0 && (e.Booting || len(matched.stuck) > 0):
		return undecided
	}
	return otherMachine
}

// Owner identifies the host to which a History belongs.
type Owner struct {
	Node  string
	ports []guidKey
}

// Owner returns the history's host. Its Node is empty until the host has been judged.
func (h *History) Owner() Owner {
	owner := Owner{Node: h.Node}
	for _, record := range h.Ports {
		if key := record.key(); key.known() {
			owner.ports = append(owner.ports, key)
		}
	}
	return owner
}

// IsOtherThan reports whether two histories belong to different hosts. They do if they have no card in
// common, and either their names differ or both have cards.
func (o Owner) IsOtherThan(other Owner) bool {
	sharePort := slices.ContainsFunc(o.ports, func(key guidKey) bool { return slices.Contains(other.ports, key) })
	if o.Node == "" || other.Node == "" || sharePort {
		return false
	}
	return o.Node != other.Node || len(o.ports) > 0 && len(other.ports) > 0
}
