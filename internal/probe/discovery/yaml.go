package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// yamlGroups takes the targets out of parsed documents. Decoding them into structs would expand every alias,
// and compare each key of a mapping with every other.
type yamlGroups struct {
	hosts *hostlist.Set
	// followed are the anchors whose content has been read through an alias. Once is enough.
	followed map[*yaml.Node]bool
}

func parseYAML(data []byte, hosts *hostlist.Set) error {
	if err := text.CheckYAMLSize(data); err != nil {
		return fmt.Errorf("%w; write it as JSON, which may have %d MiB. As it is, it is not JSON: %w",
			err, maxFileSize>>20, json.Unmarshal(data, new(json.RawMessage)))
	}
	y := yamlGroups{hosts, map[*yaml.Node]bool{}}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return notFileSD("%w", err)
		}
		if err := y.each(document.Content[0], y.group); err != nil {
			return err
		}
	}
}

func (y yamlGroups) group(node *yaml.Node) error {
	group, err := y.expect(node, yaml.MappingNode, "keys with values")
	if err != nil {
		return err
	}
	hasTargets := false
	for pair := range slices.Chunk(group.Content, 2) {
		key, value := pair[0], pair[1]
		switch name := strings.ToLower(key.Value); {
		case name == "targets" && hasTargets:
			err = onLine(key, notFileSD("the group has targets already"))
		case name == "targets":
			hasTargets = true
			err = y.each(value, y.target)
		case name == "labels":
			_, err = y.expect(value, yaml.MappingNode, "keys with values")
		case name == "<<" && value.Kind == yaml.SequenceNode:
			err = y.each(value, y.group)
		case name == "<<":
			err = y.group(value)
		default:
			err = onLine(key, unknownField(key.Value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (y yamlGroups) target(node *yaml.Node) error {
	target, err := y.expect(node, yaml.ScalarNode, "a host")
	if err != nil {
		return err
	}
	if err := y.hosts.Add(target.Value); err != nil {
		return onLine(node, err)
	}
	return nil
}

func (y yamlGroups) each(node *yaml.Node, item func(*yaml.Node) error) error {
	list, err := y.expect(node, yaml.SequenceNode, "a list")
	if err != nil {
		return err
	}
	for _, element := range list.Content {
		if err := item(element); err != nil {
			return err
		}
	}
	return nil
}

// expect follows an alias, and refuses a node of another kind. It returns an empty node for a null, and for
// an anchor that was followed before.
func (y yamlGroups) expect(node *yaml.Node, kind yaml.Kind, wanted string) (*yaml.Node, error) {
	repeated := false
	if node.Kind == yaml.AliasNode {
		node = node.Alias
		repeated = y.followed[node]
		y.followed[node] = true
	}
	switch {
	case node.Tag == "!!null":
		return &yaml.Node{}, nil
	case node.Kind != kind:
		return nil, onLine(node, notFileSD("expected %s", wanted))
	case repeated:
		return &yaml.Node{}, nil
	default:
		return node, nil
	}
}

func onLine(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }
