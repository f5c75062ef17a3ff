package graph

import (
	"strings"
	"unicode"
)

// A node's description is the only evidence of its host and rail. rdma-ndd and
// MLNX_OFED write it as "HOST DEVICE", and a managed switch as "MF0;NAME:MODEL/U1".

// NameKey is the same for names that differ only in case and spacing.
func NameKey(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// IsAggregationNode reports whether a description is that of a switch's own
// SHARP engine, which looks like an adapter on a cable and is neither.
func IsAggregationNode(name string) bool { return strings.HasSuffix(name, " Aggregation Node") }

// IsAggregationNode also knows the engine by its device id, since a node name map may have renamed it.
func (n *Node) IsAggregationNode() bool {
	const deviceID = 0xcf09
	return n.DeviceID == deviceID || IsAggregationNode(n.Name)
}

// IsFactoryName holds for the descriptions that firmware gives, and that a host gives before it has a name.
func IsFactoryName(name string) bool {
	key := LooseName(name)
	host, _, _ := strings.Cut(key, " ")
	return key == "" || host == "localhost" || host == "(none)" || strings.Contains(key, "mellanox technologies")
}

// ShortName takes a managed switch's own name out of its description.
func ShortName(name string) string {
	if len(name) > 4 && strings.EqualFold(name[:4], "MF0;") {
		name, _, _ = strings.Cut(name[4:], ":")
	}
	return name
}

// LooseName is the key of a short name, without a host's domain.
func LooseName(name string) string {
	key := NameKey(ShortName(name))
	first, _, _ := strings.Cut(key, " ")
	if dot := strings.IndexByte(first, '.'); dot > 0 && dot+1 < len(first) && unicode.IsLetter(rune(first[dot+1])) {
		return key[:dot] + key[len(first):]
	}
	return key
}

// SplitDescription reports false for any other form than "HOST DEVICE".
func SplitDescription(name string) (host, device string, ok bool) {
	host, device, ok = strings.Cut(name, " ")
	device = strings.TrimLeft(device, " ")
	return host, device, ok && device != "" && !strings.Contains(device, " ")
}

// AnswersTo reports whether a name that an operator typed means the node with this description, or the host of that
// node.
func AnswersTo(description string, role NodeRole, typed string) bool {
	if IsFactoryName(description) {
		return false
	}
	name := LooseName(description)
	wanted := LooseName(typed)
	host, _, isAdapter := SplitDescription(name)
	return name == wanted || role == RoleHost && isAdapter && host == wanted
}
