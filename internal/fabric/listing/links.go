package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

type listedCable struct {
	Cable string         `json:"cable"`
	Type  graph.LinkType `json:"link_type"`
	// Ends has one entry when the other end has never answered.
	Ends           []end           `json:"ends"`
	State          string          `json:"state"`
	Rate           link.Rate       `json:"rate,omitzero"`
	ExpectedRate   link.Rate       `json:"expected_rate,omitzero"`
	ExpectedSource cable.Source    `json:"expected_source,omitempty"`
	Problems       []listedProblem `json:"problems"`

	up bool
}

type end struct {
	graph.End
	LID uint16 `json:"lid,omitempty"`
	// Counters are named as in sysfs, and data is counted in units of 4 bytes, as there.
	Counters map[string]uint64 `json:"counters,omitempty"`
}

func cablesOf(links []fabric.Link) []listedCable {
	cables := make([]listedCable, len(links))
	for i := range links {
		l := &links[i]
		c := listedCable{
			Cable: l.Cable().String(), Type: l.Type(), State: l.StateName(), Rate: l.Rate,
			ExpectedRate: l.Expected.Rate, ExpectedSource: l.Expected.Source, up: l.Up(),
		}
		c.Problems = problemsOf(l.Problems, c.Cable)
		for side, e := range l.Ends {
			if e.GUID != 0 {
				c.Ends = append(c.Ends, endOf(e, l.Ports[side]))
			}
		}
		cables[i] = c
	}
	slices.SortFunc(cables, func(a, b listedCable) int {
		return cmp.Or(text.Compare(a.Ends[0].Name, b.Ends[0].Name), a.Ends[0].Compare(b.Ends[0].EndID))
	})
	return cables
}

func endOf(e graph.End, port *graph.Port) end {
	listed := end{End: e}
	if port == nil {
		return listed
	}
	listed.LID = cmp.Or(port.LID, port.Node.Ports[0].LID)
	if len(port.Counters) > 0 {
		listed.Counters = make(map[string]uint64, len(port.Counters))
	}
	for _, counter := range port.Counters {
		listed.Counters[counter.Name] = counter.Value
	}
	return listed
}

// errors reads like "symbol_error 12": the counters of both ends that point to the cable.
func (c listedCable) errors() string {
	var counted []string
	for counter := range host.PortCounters() {
		var total uint64
		for _, e := range c.Ends {
			total += e.Counters[counter.File]
		}
		if total > 0 && counter.Class == host.CableError {
			counted = append(counted, fmt.Sprint(counter.File, " ", total))
		}
	}
	return strings.Join(counted, ", ")
}

func linkTable(cables []listedCable) *render.Table {
	t := render.NewTable("CABLE", "FROM", "PORT", "TO", "PORT", "STATE", "RATE", "EXPECTED", "PROBLEMS",
		"ERRORS").AlignRight("PORT").NamedBy(3)
	for _, c := range cables {
		ends := make([]string, 4)
		for i, e := range c.Ends {
			ends[2*i], ends[2*i+1] = e.Brief(), e.PortName()
		}
		row := slices.Concat([]string{c.Cable}, ends,
			[]string{
				c.State, c.Rate.String(), c.ExpectedRate.String(), strings.Join(kinds(c.Problems), ", "), c.errors(),
			})
		t.AddAt(levelOf(c.Problems), row...)
	}
	return t
}
