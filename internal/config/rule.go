package config

import (
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Selector picks ports. A nil pattern matches everything.
type Selector struct {
	Host       *pattern.Pattern `json:"-"`
	Device     *pattern.Pattern `json:"device,omitempty"`
	Port       *pattern.Pattern `json:"port,omitempty"`
	PCIAddress *pattern.Pattern `json:"pci_address,omitempty"`
	BoardID    *pattern.Pattern `json:"board_id,omitempty"`
	LinkLayer  *pattern.Pattern `json:"link_layer,omitempty"`
}

// Rule is what the operator declares about some ports. Zero fields declare
// nothing. Its JSON is a snapshot's, which holds only the rules of its own host.
type Rule struct {
	Selector
	// Number counts the rules of the config file from 1, and Line is where this one starts.
	Number         int                  `json:"number"`
	Line           int                  `json:"line"`
	RateGbps       float64              `json:"rate_gbps,omitempty"`
	Count          int                  `json:"count,omitempty"`
	Role           host.Role            `json:"role,omitempty"`
	Rail           string               `json:"rail,omitempty" anonymize:"keep"`
	Network        string               `json:"network,omitempty" anonymize:"keep"`
	Switch         string               `json:"switch,omitempty"`
	Probes         probe.Mode           `json:"probes,omitempty"`
	Limits         probe.Limits         `json:"limits,omitzero"`
	BitErrors      cable.BitErrorLimits `json:"bit_error_limits,omitzero"`
	Severity       problem.Severity     `json:"severity,omitempty"`
	Ignore         bool                 `json:"ignore,omitempty"`
	IgnoreProblems []problem.Kind       `json:"ignore_problems,omitempty"`
}

// RulesOf returns the rules that apply on one node, in a form that applies under any name.
func RulesOf(node string, rules []Rule) (own []Rule) {
	for _, rule := range rules {
		if rule.Host.Matches(node) {
			rule.Host = nil
			own = append(own, rule)
		}
	}
	return own
}

// Ignores reports whether the rule turns off this kind of problem.
func (r *Rule) Ignores(kind problem.Kind) bool {
	return r.Ignore || slices.Contains(r.IgnoreProblems, kind)
}

// Port is a port as a Selector sees it, whether it is present or remembered.
type Port struct {
	ID                  host.PortID
	PCIAddress, BoardID string
	Layer               link.Layer
}

// Matches reports whether the selector picks a port. It does not look at the host's name.
func (s *Selector) Matches(port Port) bool {
	return s.Device.Matches(port.ID.Device) && s.Port.Matches(strconv.Itoa(port.ID.Number)) &&
		s.PCIAddress.Matches(port.PCIAddress) && s.BoardID.Matches(port.BoardID) &&
		s.LinkLayer.Matches(string(port.Layer))
}
