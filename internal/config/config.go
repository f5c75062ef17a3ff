// Package config reads what the operator declares about ports.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Limits of a config file.
const (
	maxBytes = 1 << 20
	maxRules = 10_000
)

// Load reads a config file. An empty path declares nothing.
func Load(path string) ([]Rule, error) {
	if path == "" {
		return nil, nil
	}
	data, err := text.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	rules, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

// Parse reads the text of a config file. Its errors name the line and the key.
// The rules are nil if the text has no list of ports, and empty but not nil for "ports: []".
func Parse(data []byte) (rules []Rule, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, second yaml.Node
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = decoder.Decode(&second)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err == nil && !isNull(second.Content[0]) {
		return nil, fmt.Errorf("line %d: a second YAML document; put every rule in one ports list", second.Line)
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

func parseRules(list *yaml.Node) ([]Rule, error) {
	if isNull(list) {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, errors.New(`want a list of rules, each starting with "- "`)
	}
	if len(list.Content) > maxRules {
		return nil, fmt.Errorf("more than the limit of %d rules", maxRules)
	}
	rules := make([]Rule, len(list.Content))
	patterns := &pattern.Set{}
	for i, node := range list.Content {
		rules[i].Number = i + 1
		if err := parseRule(node, &rules[i], patterns); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func parseRule(node *yaml.Node, rule *Rule, patterns *pattern.Set) error {
	rule.Line = node.Line
	err := decodeKeys(node, keys{
		"host":               scalar(&rule.Host, patterns.Hosts),
		"device":             scalar(&rule.Device, patterns.Expression),
		"port":               scalar(&rule.Port, patterns.Expression),
		"pci_address":        scalar(&rule.PCIAddress, patterns.Expression),
		"board_id":           scalar(&rule.BoardID, patterns.Expression),
		"link_layer":         scalar(&rule.LinkLayer, patterns.Expression),
		"rate_gbps":          gigabits(&rule.RateGbps, 1),
		"count":              count(&rule.Count),
		"role":               word(&rule.Role, host.Roles()),
		"rail":               label(&rule.Rail),
		"network":            label(&rule.Network),
		"switch":             label(&rule.Switch),
		"probes":             word(&rule.Probes, []probe.Mode{probe.ModeAll, probe.ModeLatency, probe.ModeOff}),
		"min_bandwidth_gbps": gigabits(&rule.Limits.MinBandwidth, link.BytesPerGigabit),
		"max_write_latency":  duration(&rule.Limits.MaxWriteLatency),
		"max_read_latency":   duration(&rule.Limits.MaxReadLatency),
		"ber_warning":        ratio(&rule.BitErrors.Warning),
		"ber_critical":       ratio(&rule.BitErrors.Critical),
		"severity":           word(&rule.Severity, []problem.Severity{problem.Warning, problem.Critical}),
		"ignore":             boolean(&rule.Ignore),
		"ignore_problems":    problems(&rule.IgnoreProblems),
	})
	if err != nil {
		return err
	}
	if limits := rule.BitErrors; limits.Critical > 0 && limits.Warning > limits.Critical {
		return &placedError{rule.Line, "ber_warning", errors.New("it is above ber_critical")}
	}
	return nil
}

// maxWarnings keeps a mistake that a generated file repeats from flooding the log.
const maxWarnings = 10

// warningsAbout finds rules that are valid, but probably not what was meant.
func warningsAbout(rules []Rule) (warnings []string) {
	for i := 0; i < len(rules) && len(warnings) < maxWarnings; i++ {
		rule := &rules[i]
		for _, field := range []struct {
			key     string
			pattern *pattern.Pattern
		}{
			{"host", rule.Host}, {"device", rule.Device}, {"port", rule.Port}, {"pci_address", rule.PCIAddress},
			{"board_id", rule.BoardID}, {"link_layer", rule.LinkLayer},
		} {
			if warning := field.pattern.Warning(); warning != "" {
				warnings = append(warnings, fmt.Sprintf("the rule on line %d: %s: %s", rule.Line, field.key, warning))
			}
		}
	}
	return warnings
}
