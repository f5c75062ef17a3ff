package graph

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Sweep is the last sweep that gave a result. It has no subnets before the first.
type Sweep struct {
	Subnets []*Subnet `json:"subnets"`
	// Time is when it ended.
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"duration_ns"`
	Interval time.Duration `json:"interval_ns"`
	// New is true the first time that it is judged.
	New bool `json:"new,omitempty"`
	// Failure says why the latest sweep failed, from some ports or from all.
	Failure string `json:"failure,omitempty" anonymize:"keep"`
	// Superseded is true when it failed from all, so that the subnets are from an earlier one.
	Superseded bool           `json:"superseded,omitempty"`
	Declared   []DeclaredRate `json:"declared,omitempty"`
	// Unasked are the problems that it cannot show, because their source is off.
	Unasked []problem.Kind `json:"-"`
}

// DeclaredRate is the rate that the operator gives a cable, by either end.
type DeclaredRate struct {
	End  link.EndID `json:"end"`
	Rate link.Rate  `json:"rate"`
}

// Current reports whether the latest sweep gave a result.
func (s *Sweep) Current() bool { return len(s.Subnets) > 0 && !s.Superseded }

// Stale reports whether the result is too old to say how the fabric is now.
func (s *Sweep) Stale(now time.Time) bool { return now.Sub(s.Time) > 5*s.Interval+s.Duration }

// Complete reports whether every node answered.
func (s *Sweep) Complete() bool {
	return !slices.ContainsFunc(s.Subnets, func(subnet *Subnet) bool { return !subnet.Complete })
}

// EachPort visits every port but the switches' own management ports.
func EachPort(subnets []*Subnet, visit func(*Port)) {
	for _, subnet := range subnets {
		for _, node := range subnet.Nodes {
			for i := 1; i < len(node.Ports); i++ {
				visit(&node.Ports[i])
			}
		}
	}
}
