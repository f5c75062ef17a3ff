package link

import (
	"slices"
	"strings"
)

// NodeName names a node by its description. It adds the node's GUID or chassis ID to a name that others may have too,
// as in "Quantum-2 Mellanox Technologies (0x0002c90300a1b2c0)". A host sees only its own neighbors, so it must know
// such a name by its form.
func NodeName(description, id string) string {
	if IsDefaultName(description) {
		return WithID(description, id)
	}
	return description
}

// WithID tells a node from its namesakes.
func WithID(description, id string) string {
	switch {
	case description == "" || description == id:
		return id
	case id == "" || strings.HasSuffix(description, " ("+id+")"):
		return description
	default:
		return description + " (" + id + ")"
	}
}

// CutID is the inverse of WithID. The ID is empty if the name has none.
func CutID(name string) (description, id string) {
	open := strings.LastIndex(name, " (")
	if open < 0 || !strings.HasSuffix(name, ")") {
		return name, ""
	}
	return name[:open], name[open+len(" (") : len(name)-len(")")]
}

// ShortName takes a managed switch's own name out of its description, which is "MF0;NAME:MODEL/U1".
func ShortName(description string) string {
	if len(description) > 4 && strings.EqualFold(description[:4], "MF0;") {
		description, _, _ = strings.Cut(description[4:], ":")
	}
	return description
}

// Brief is a node's name in sentences and tables: "MF0;leaf-03:MQM9700/U1" becomes "leaf-03". Labels keep the whole
// name, and so do the further chips of a switch that has several.
func Brief(name string) string {
	description, id := CutID(name)
	if !strings.HasSuffix(description, "/U1") || isDirectorChip(description) {
		return name
	}
	return WithID(ShortName(description), id)
}

// IsFactoryName holds for the descriptions that firmware gives, and that a host gives before it has a name.
func IsFactoryName(description string) bool {
	name := strings.TrimSpace(ShortName(description))
	host, _, _ := strings.Cut(name, " ")
	host, _, _ = strings.Cut(host, ".")
	if name == "" || isOneOf(host, "localhost", "(none)") {
		return true
	}
	previous := ""
	for word := range strings.FieldsSeq(name) {
		isMakersName := isOneOf(previous, "Mellanox", "NVIDIA") && isOneOf(word, "Technologies", "Corporation")
		if isMakersName || previous != "" && isOneOf(word, "Voltaire") {
			return true
		}
		previous = word
	}
	return false
}

// IsDefaultName also holds for the host names with which switches' operating systems ship.
func IsDefaultName(description string) bool {
	return IsFactoryName(description) ||
		isOneOf(ShortName(description), "switch", "nvos", "cumulus", "sonic", "OS10", "HUAWEI", "H3C")
}

func isOneOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) })
}
