package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// setter checks a value and stores it.
type setter func(value *yaml.Node) error

// keys are the keys that a mapping may have.
type keys map[string]setter

// placedError is an error that already names its line.
type placedError struct {
	line int
	key  string
	err  error
}

func (e *placedError) Error() string {
	if e.key == "" {
		return fmt.Sprintf("line %d: %v", e.line, e.err)
	}
	return fmt.Sprintf("line %d: %s: %v", e.line, e.key, e.err)
}

// decodeKeys refuses unknown and repeated keys, in any letter case.
func decodeKeys(node *yaml.Node, known keys) error {
	budget := maxMerges
	pairs, err := pairsOf(node, 0, &budget)
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		set := known[pair.name]
		if set == nil {
			names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
			err := fmt.Errorf("unknown key %.60q; the keys here are %s", pair.name, names)
			return &placedError{line: pair.line, err: err}
		}
		if err := set(pair.value); err != nil {
			if _, placed := errors.AsType[*placedError](err); placed {
				return err
			}
			return &placedError{pair.line, pair.name, err}
		}
	}
	return nil
}

type pair struct {
	name  string
	line  int
	value *yaml.Node
}

// Bounds that keep aliases from multiplying the work.
const (
	maxMergeDepth = 4
	maxMerges     = 32
	maxKeys       = 64
)

// pairsOf lists a mapping's keys, with those of a merge key ("<<: *name" or
// "<<: [*first, *second]") that it does not override. budget counts the mappings that may still be merged.
func pairsOf(node *yaml.Node, depth int, budget *int) (pairs []pair, err error) {
	node = followAlias(node)
	switch {
	case node.Kind != yaml.MappingNode:
		return nil, &placedError{line: node.Line, err: errors.New(`want "key: value" pairs`)}
	case depth > maxMergeDepth || *budget < 0 || len(node.Content) > 2*maxKeys:
		err := fmt.Errorf("past the limit of %d keys and %d merges, nested %d deep", maxKeys, maxMerges, maxMergeDepth)
		return nil, &placedError{line: node.Line, err: err}
	}
	has := func(name string) bool { return slices.ContainsFunc(pairs, func(p pair) bool { return p.name == name }) }
	for keyAndValue := range slices.Chunk(node.Content, 2) {
		next := pair{strings.ToLower(keyAndValue[0].Value), keyAndValue[0].Line, followAlias(keyAndValue[1])}
		if has(next.name) {
			return nil, &placedError{next.line, next.name, errors.New(`set twice; is a "- " missing before it?`)}
		}
		pairs = append(pairs, next)
	}
	at := slices.IndexFunc(pairs, func(p pair) bool { return p.name == "<<" })
	if at < 0 {
		return pairs, nil
	}
	sources := []*yaml.Node{pairs[at].value}
	if sources[0].Kind == yaml.SequenceNode {
		sources = sources[0].Content
	}
	pairs = slices.Delete(pairs, at, at+1)
	for _, source := range sources {
		*budget--
		merged, err := pairsOf(source, depth+1, budget)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, slices.DeleteFunc(merged, func(p pair) bool { return has(p.name) })...)
	}
	return pairs, nil
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
