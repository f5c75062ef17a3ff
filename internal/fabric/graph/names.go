package graph

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/link"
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

// NamesakeKey is the same for descriptions that read alike in a sentence.
func NamesakeKey(name string) string { return NameKey(link.Brief(name)) }

// MarkNamesakes finds the nodes that have the name of another.
func MarkNamesakes(subnets []*Subnet) {
	first := map[string]*Node{}
	shared := map[string]bool{}
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			key := NamesakeKey(node.Name)
			first[key] = cmp.Or(first[key], node)
			shared[key] = shared[key] || first[key].GUID != node.GUID
		}
	}
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			node.Namesake = shared[NamesakeKey(node.Name)] && !link.IsFactoryName(node.Name)
		}
	}
}

// NodeName is the node's name in labels. It has the GUID if the description is not the node's own.
func (n *Node) NodeName() string {
	return End{EndID: link.EndID{GUID: n.GUID}, Name: n.Name, Namesake: n.Namesake}.NodeName()
}

// Panel is how the ports lie on a switch's faceplate.
func (n *Node) Panel() link.Panel {
	if n.Role != RoleSwitch {
		return link.Panel{}
	}
	return link.PanelOf(n.Name, n.DeviceID, len(n.Ports)-1)
}

// CageMates are the other ports whose cables leave through the same module.
func (p *Port) CageMates() (mates []*Port) {
	panel := p.Node.Panel()
	cage := panel.Faceplate(p.Number).Cage
	for number := range p.Node.Ports {
		if cage != 0 && number != p.Number && panel.Faceplate(number).Cage == cage {
			mates = append(mates, &p.Node.Ports[number])
		}
	}
	return mates
}

// LooseName is the key of a short name, without a host's domain.
func LooseName(name string) string {
	key := NameKey(link.ShortName(name))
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
	if link.IsFactoryName(description) {
		return false
	}
	name := LooseName(description)
	wanted := LooseName(typed)
	host, _, isAdapter := SplitDescription(name)
	return name == wanted || role == RoleHost && isAdapter && host == wanted
}
