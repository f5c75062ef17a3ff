// Package config reads what the operator declares about ports.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Limits of a config file.
const (
	maxBytes = 1 << 20
	maxRules = 10_000
)

// Load reads a config file. An empty path declares nothing.
func Load(path string) ([]health.Rule, error) { return load(path, true) }

func load(path string, mayBeBlank bool) ([]health.Rule, error) {
	if path == "" {
		return nil, nil
	}
	data, err := text.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	if !mayBeBlank && len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf(`%s: the file is empty; to drop every rule, write "ports: []"`, path)
	}
	rules, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

// Parse reads the text of a config file. Its errors name the line and the key.
func Parse(data []byte) (rules []health.Rule, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil && !isNull(second.Content[0]) {
		return nil, fmt.Errorf("line %d: a second YAML document; put every rule in one ports list", second.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if isNull(document.Content[0]) {
		return nil, nil
	}
	err = decodeKeys(document.Content[0], keys{"ports": func(list *yaml.Node) (err error) {
		rules, err = parseRules(list)
		return err
	}})
	return rules, err
}

func parseRules(list *yaml.Node) ([]health.Rule, error) {
	if isNull(list) {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, errors.New(`want a list of rules, each starting with "- "`)
	}
	if len(list.Content) > maxRules {
		return nil, fmt.Errorf("more than the limit of %d rules", maxRules)
	}
	rules := make([]health.Rule, len(list.Content))
	for i, node := range list.Content {
		rules[i].Number = i + 1
		if err := parseRule(node, &rules[i]); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func parseRule(node *yaml.Node, rule *health.Rule) error {
	rule.Line = node.Line
	return decodeKeys(node, keys{
		"host":               pattern(&rule.Host),
		"device":             pattern(&rule.Device),
		"port":               pattern(&rule.Port),
		"pci_address":        pattern(&rule.PCIAddress),
		"board_id":           pattern(&rule.BoardID),
		"link_layer":         pattern(&rule.LinkLayer),
		"rate_gbps":          gigabits(&rule.RateGbps, 1),
		"count":              count(&rule.Count),
		"role":               word(&rule.Role, health.Roles()),
		"rail":               label(&rule.Rail),
		"network":            label(&rule.Network),
		"probes":             word(&rule.Probes, []health.ProbeMode{health.ProbeAll, health.ProbeLatency, health.ProbeOff}),
		"min_bandwidth_gbps": gigabits(&rule.Limits.MinBandwidth, link.BytesPerGigabit),
		"max_write_latency":  duration(&rule.Limits.MaxWriteLatency),
		"max_read_latency":   duration(&rule.Limits.MaxReadLatency),
		"ignore":             boolean(&rule.Ignore),
		"ignore_problems":    problems(&rule.IgnoreProblems),
	})
}
