package cable

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

func TestOptics(t *testing.T) {
	light := func(milliwatts ...float64) phy.Sensor {
		sensor := phy.Sensor{Quantity: phy.ReceivePower, Alarm: phy.Range{Low: 1e-4, High: 4e-3}}
		for _, value := range milliwatts {
			sensor.Values = append(sensor.Values, value/1000)
		}
		return sensor
	}
	heat := func(celsius float64) phy.Sensor {
		return phy.Sensor{Quantity: phy.Temperature, Values: []float64{celsius}, Alarm: phy.Range{Low: -10, High: 80}}
	}
	warned, coarse, blank := light(1, 0.15), light(1, 0.1259), light(1, 0.01)
	warned.Warning, coarse.Coarse, blank.Alarm = phy.Range{Low: 2e-4, High: 3e-3}, true, phy.Range{}
	full := Evidence{Layer: link.InfiniBand, Rate: link.NewRate(4, link.NDR)}
	half := Evidence{Layer: link.InfiniBand, Rate: link.NewRate(2, link.NDR)}
	fallen := Evidence{Layer: link.InfiniBand, Rate: half.Rate, Best: full.Rate}
	for name, c := range map[string]struct {
		link   Evidence
		sensor phy.Sensor
		open   bool
		want   string
	}{
		"healthy":                        {full, light(1, 0.13, 3.1, 1), false, ""},
		"within 1 dB":                    {full, light(1, 1, 0.125, 1), false, "low receive power on lane 2 at here: -9.0 dBm, near the module's alarm of -10.0 dBm"},
		"hovering there":                 {full, light(1, 1, 0.13, 1), true, "lane 2"},
		"well again":                     {full, light(1, 1, 0.14, 1), true, ""},
		"too bright":                     {full, light(5, 1, 1, 1), false, "high receive power on lane 0 at here: 7.0 dBm, at or past the module's alarm"},
		"one lane dark":                  {full, light(1, 0, 1, 1), false, "lane 1 at here: -40.0 dBm"},
		"no sensor behind the zeros":     {full, light(0, 0, 0, 0), false, ""},
		"lanes that the link never uses": {half, light(1, 1, 0, 0), false, ""},
		"lanes that it has lost":         {fallen, light(1, 1, 1, 0), false, "lane 3"},
		"a breakout's dark lanes":        {Evidence{Layer: link.Ethernet}, light(1, 1, 1, 1, 0, 0, 0, 0), false, ""},
		"the module's own warning":       {full, warned, false, "lane 1"},
		"whole dBm, one above":           {full, coarse, false, ""},
		"no limits":                      {full, blank, false, ""},
		"warm":                           {full, heat(74), false, ""},
		"hot":                            {full, heat(76), false, "high temperature at here: 76.0 °C, near the module's alarm of 80.0 °C"},
	} {
		got := JudgeOptics(c.link, []End{{"here", &phy.Reading{Module: phy.Module{Sensors: []phy.Sensor{c.sensor}}}}}, c.open)
		if !strings.Contains(got.Message, c.want) || (got.Message == "") != (c.want == "") || (got.Advice == "") != (c.want == "") {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestACableRatedBelowItsPorts(t *testing.T) {
	hdr := link.Abilities{Enabled: link.Modes{}.WithWidths(1, 4).WithSpeeds(link.EDR, link.HDR)}
	edr, ports := link.NewRate(4, link.EDR), link.Cable{Local: hdr, Remote: hdr}
	for name, c := range map[string]struct {
		Evidence
		rated link.Speed
		want  string
	}{
		"by the neighbor":            {Evidence{Rate: edr, Cable: ports}, link.EDR, "it is an EDR cable between HDR ports"},
		"by history":                 {Evidence{Rate: edr, Best: link.NewRate(4, link.NDR)}, link.EDR, "it is an EDR cable between NDR ports"},
		"by the config":              {Evidence{Rate: edr, Declared: link.Rate{Gbps: 200}}, link.EDR, "it is an EDR cable between faster ports"},
		"a good cable, badly seated": {Evidence{Rate: edr, Cable: ports}, link.HDR, ""},
		"lanes are what is missing":  {Evidence{Rate: link.NewRate(1, link.EDR), Best: edr}, link.EDR, ""},
	} {
		c.Layer = link.InfiniBand
		reading := &phy.Reading{Time: time.Unix(1, 0), Module: phy.Module{Identity: phy.Identity{Part: "P1", Serial: "S1", Rated: c.rated}}}
		got := Describe(problem.Finding{Message: "slow", Advice: "Reseat it. If it is deliberate, say so."}, problem.LinkDegraded, c.Evidence, []End{{"a", reading}, {"b", reading}})
		message, advice := "slow; the cable is P1, serial S1", "Reseat it. "
		if c.want != "" {
			message, advice = "slow; "+c.want+"; the cable is P1, serial S1", "Replace the cable"
		}
		if got.Message != message || !strings.HasPrefix(got.Advice, advice) || !strings.HasSuffix(got.Advice, ". If it is deliberate, say so.") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
