package slurmconf

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// isYAML goes by the first line, which in topology.yaml begins a document or a list.
func isYAML(content string) bool {
	for _, line := range joinedLines(content) {
		return strings.ContainsAny(line[:1], "-[%")
	}
	return false
}

// layout has the keys of a kind of topology whose groups stand for switches.
type layout struct {
	kind, list, name string
	// otherKeys may stand beside list, and otherGroupKeys beside name and "nodes".
	otherKeys, otherGroupKeys []string
}

var layouts = []layout{
	{kind: "tree", list: "switches", name: "switch", otherGroupKeys: []string{"children"}},
	{kind: "block", list: "blocks", name: "block", otherKeys: []string{"block_sizes"}},
}

// parseYAML returns the groups of the default topology first. It walks the nodes itself, because the library's
// decoder would compare each key of a mapping with every other.
func (r *Reader) parseYAML(content string) (groups []Group, err error) {
	topologies, err := topologiesIn(content)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, topology := range topologies {
		first := len(groups)
		for _, layout := range layouts {
			if groups, err = r.addLayout(groups, topology[layout.kind], layout); err != nil {
				return nil, err
			}
		}
		markLeaves(groups[first:])
		for i := first; i < len(groups); i++ {
			if taken[groups[i].Name] { // It is another switch than the one that an earlier topology calls so.
				groups[i].Name = text.Printable(fmt.Sprintf("%.50s/", valueOf(topology["topology"]))) + groups[i].Name
			}
		}
		for _, group := range groups[first:] {
			taken[group.Name] = true
		}
	}
	return groups, nil
}

// mapping is a YAML mapping, by its keys in lower case.
type mapping map[string]*yaml.Node

func topologiesIn(content string) ([]mapping, error) {
	if err := text.CheckYAMLSize([]byte(content)); err != nil {
		return nil, err
	}
	var defaults, others []mapping
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return append(defaults, others...), nil
		}
		if err != nil {
			return nil, err
		}
		topologies, err := mappingsOf(document.Content[0],
			"topology", "cluster_default", "tree", "block", "flat", "ring", "torus3d")
		if err != nil {
			return nil, err
		}
		for _, topology := range topologies {
			if slices.Contains([]string{"true", "yes"}, strings.ToLower(valueOf(topology["cluster_default"]))) {
				defaults = append(defaults, topology)
			} else {
				others = append(others, topology)
			}
		}
	}
}

func (r *Reader) addLayout(groups []Group, node *yaml.Node, l layout) ([]Group, error) {
	body, err := mappingOf(node, slices.Concat([]string{l.list}, l.otherKeys))
	if err != nil {
		return nil, err
	}
	entries, err := mappingsOf(body[l.list], slices.Concat([]string{l.name, "nodes"}, l.otherGroupKeys)...)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if isNull(entry["nodes"]) {
			continue
		}
		list, err := hostListOf(entry["nodes"])
		if err == nil {
			groups, err = r.addGroup(groups, Group{Name: valueOf(entry[l.name]), isBlock: l.kind == "block"}, list)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", entry["nodes"].Line, err)
		}
	}
	return groups, nil
}

// hostListOf takes one host list, or a list of them.
func hostListOf(node *yaml.Node) (string, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var lists []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return "", errors.New("want nodes like gpu[001-032]")
		}
		lists = append(lists, item.Value)
	}
	return strings.Join(lists, ","), nil
}

func mappingsOf(list *yaml.Node, keys ...string) (mappings []mapping, err error) {
	if isNull(list) {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("line %d: want a list of entries like \"- %s: NAME\"", list.Line, keys[0])
	}
	for _, item := range list.Content {
		m, err := mappingOf(item, keys)
		if err != nil {
			return nil, err
		}
		mappings = append(mappings, m)
	}
	return mappings, nil
}

// mappingOf refuses an unknown key, since a misspelt one would silently lose nodes.
func mappingOf(node *yaml.Node, keys []string) (mapping, error) {
	m := mapping{}
	if isNull(node) {
		return m, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: want the key %q", node.Line, keys[0])
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if !slices.Contains(keys, key) || m[key] != nil {
			return nil, fmt.Errorf("line %d: the key %.40q is unknown or repeated; want %s",
				pair[0].Line, pair[0].Value, strings.Join(keys, ", "))
		}
		m[key] = pair[1]
	}
	return m, nil
}

func isNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

// valueOf is empty for anything but a single value.
func valueOf(node *yaml.Node) string {
	if isNull(node) || node.Kind != yaml.ScalarNode {
		return ""
	}
	return node.Value
}
