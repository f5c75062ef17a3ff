package node

import (
	"slices"
)

type origin int

const (
	thisMachine origin = iota
	otherMachine
	undecided
)

// origin tells a history that came with a cloned disk image from that of a host that was renamed or had its cards
// replaced. It is another machine's only if it has neither the node's name nor any of its cards.
func (h *History) origin(e *Evidence, matched matching) origin {
	remembered := map[guidKey]bool{}
	for _, record := range h.Ports {
		remembered[record.key()] = record.key().known()
	}
	for _, present := range matched.present {
		if remembered[identityOf(present.device, present.port).key()] {
			return thisMachine
		}
	}
	switch {
	case len(h.Ports) == 0, h.Node == e.Node:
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
