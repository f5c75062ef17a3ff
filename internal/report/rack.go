package report

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Rack is the output of `probe --hosts`. Its JSON names are public.
type Rack struct {
	Status      problem.Level   `json:"status"`
	Transport   probe.Transport `json:"transport"`
	Time        time.Time       `json:"time"`
	Version     string          `json:"version,omitempty"`
	Seconds     float64         `json:"seconds"`
	Pairs       int             `json:"pair_tests"`
	Interrupted bool            `json:"interrupted,omitempty"`
	BurnIn      *RackBurnIn     `json:"burn_in,omitempty"`
	Findings    []RackFinding   `json:"findings"`
	NotMeasured []RackOmission  `json:"not_measured"`
	Notes       []string        `json:"notes,omitempty"`
	// Hosts are those whose exporters listed their ports.
	Hosts []RackHost `json:"hosts"`

	// listed counts the hosts that were asked.
	listed int
}

// RackBurnIn says how long the load lasted. PeriodEnds count from its start.
type RackBurnIn struct {
	Wanted      float64   `json:"wanted_seconds"`
	Seconds     float64   `json:"seconds"`
	CrossSpines bool      `json:"cross_spines"`
	PeriodEnds  []float64 `json:"period_ends_seconds"`
}

// RackFinding is one thing to go and touch.
type RackFinding struct {
	Level   problem.Level   `json:"level"`
	Status  rack.PortStatus `json:"status"`
	Culprit rack.Culprit    `json:"culprit"`
	Subject string          `json:"subject"`
	Ports   []RackPlace     `json:"ports"`
	Message string          `json:"message"`
	Advice  string          `json:"advice"`
}

// RackPlace is a port of a host.
type RackPlace struct {
	Node   string `json:"node"`
	Device string `json:"device,omitempty"`
	Port   int    `json:"port,omitempty"`
}

// RackOmission is a host, or some of its rails, that was not measured.
type RackOmission struct {
	Entry   string       `json:"entry"`
	Node    string       `json:"node,omitempty"`
	Rails   []string     `json:"rails,omitempty"`
	Reason  probe.Reason `json:"reason"`
	Message string       `json:"message"`
}

// RackHost is one row of the grid.
type RackHost struct {
	Node  string     `json:"node"`
	Entry string     `json:"entry"`
	Ports []RackPort `json:"ports"`
}

// RackPort has the best of a port's tests: of all, within its switch and to another switch.
type RackPort struct {
	Rail    string          `json:"rail"`
	Device  string          `json:"device,omitempty"`
	Port    int             `json:"port,omitempty"`
	Switch  string          `json:"switch,omitempty"`
	Status  rack.PortStatus `json:"status"`
	Ceiling float64         `json:"expected_bandwidth_bytes_per_second,omitempty"`
	Best    RackFigures     `json:"best,omitzero"`
	Within  RackFigures     `json:"within_switch,omitzero"`
	Across  RackFigures     `json:"across_switches,omitzero"`
	Load    *RackLoad       `json:"burn_in,omitempty"`
}

// RackFigures are those of one test.
type RackFigures struct {
	Peer         string  `json:"peer"`
	Send         float64 `json:"send_bytes_per_second,omitempty"`
	Receive      float64 `json:"receive_bytes_per_second,omitempty"`
	WriteLatency float64 `json:"write_latency_seconds,omitempty"`
	ReadLatency  float64 `json:"read_latency_seconds,omitempty"`
}

func (f RackFigures) bandwidth() float64 { return min(f.Send, f.Receive) }

// RackLoad is a port's part in a burn-in.
type RackLoad struct {
	Seconds   float64                    `json:"loaded_seconds"`
	Sustained float64                    `json:"final_bytes_per_second,omitempty"`
	Counts    map[probe.LoadCount]uint64 `json:"counts,omitempty"`
	Adapter   RackHeat                   `json:"adapter,omitzero"`
	Module    RackHeat                   `json:"module,omitzero"`
	// Periods has one element for each period of the burn-in.
	Periods []RackPeriod `json:"periods"`
}

// RackHeat is a sensor's first and highest reading.
type RackHeat struct {
	First   float64 `json:"first_celsius"`
	Highest float64 `json:"highest_celsius"`
	Limit   float64 `json:"limit_celsius,omitempty"`
}

// RackPeriod has no peer if the port sat the period out.
type RackPeriod struct {
	Peer      string  `json:"peer,omitempty"`
	Bandwidth float64 `json:"bytes_per_second,omitempty"`
	Stalls    int32   `json:"stalls,omitempty"`
	Adapter   float32 `json:"adapter_celsius,omitempty"`
	Module    float32 `json:"module_celsius,omitempty"`
}

// DescribeRack judges a run that lasted from began to ended, and makes its report.
func DescribeRack(measured *rack.Rack, began, ended time.Time, version string) *Rack {
	verdict := measured.Judge()
	r := &Rack{
		Status:      verdict.Level,
		Transport:   measured.Transport,
		Time:        began.UTC().Truncate(time.Second),
		Seconds:     ended.Sub(began).Seconds(),
		Pairs:       len(measured.Tests),
		Interrupted: measured.Interrupted,
		Notes:       verdict.Notes,
		Findings:    []RackFinding{},
		NotMeasured: []RackOmission{},
		Hosts:       []RackHost{},
		listed:      len(measured.Hosts),
		Version:     version,
	}
	if b := measured.BurnIn; b != nil {
		r.BurnIn = &RackBurnIn{
			Wanted:      b.Wanted.Seconds(),
			Seconds:     b.Took.Seconds(),
			CrossSpines: !measured.WithinSwitches,
			PeriodEnds:  []float64{},
		}
		for _, end := range b.Ends {
			r.BurnIn.PeriodEnds = append(r.BurnIn.PeriodEnds, end.Seconds())
		}
	}
	for _, f := range verdict.Findings {
		finding := RackFinding{
			Level:   measured.LevelOf(&f),
			Status:  f.Status,
			Culprit: f.Culprit,
			Subject: f.Subject,
			Message: f.Message,
			Advice:  f.Advice,
			Ports:   []RackPlace{},
		}
		for _, port := range f.Ports {
			id := measured.Ports[port].ID
			finding.Ports = append(finding.Ports, RackPlace{nodeAt(measured, port), id.Device, id.Number})
		}
		r.Findings = append(r.Findings, finding)
	}
	for _, o := range verdict.Omissions {
		host := &measured.Hosts[o.Host]
		r.NotMeasured = append(r.NotMeasured, RackOmission{host.Entry, host.Name, o.Rails, o.Reason, o.Message})
	}
	for port, p := range measured.Ports {
		if port == 0 || measured.Ports[port-1].Host != p.Host {
			r.Hosts = append(r.Hosts, RackHost{Node: measured.Hosts[p.Host].Name, Entry: measured.Hosts[p.Host].Entry})
		}
		host := &r.Hosts[len(r.Hosts)-1]
		host.Ports = append(host.Ports, describeRackPort(measured, port, &verdict.Ports[port]))
	}
	return r
}

func nodeAt(r *rack.Rack, port int) string {
	if port == rack.NoPartner {
		return ""
	}
	return r.Hosts[r.Ports[port].Host].Name
}

func describeRackPort(measured *rack.Rack, port int, verdict *rack.PortVerdict) RackPort {
	figures := func(f *rack.PortFigures) RackFigures {
		if f == nil {
			return RackFigures{}
		}
		return RackFigures{
			nodeAt(measured, f.Peer), f.Send, f.Receive, f.WriteLatency.Seconds(), f.ReadLatency.Seconds(),
		}
	}
	p := &measured.Ports[port]
	described := RackPort{
		Rail:    p.Rail,
		Device:  p.ID.Device,
		Port:    p.ID.Number,
		Switch:  measured.SwitchName(port),
		Status:  verdict.Status,
		Ceiling: p.Ceiling,
		Best:    figures(verdict.Best),
		Within:  figures(verdict.Within),
		Across:  figures(verdict.Across),
	}
	if measured.BurnIn == nil {
		return described
	}
	load := &measured.BurnIn.Ports[port]
	heat := func(r rack.HeatRange) RackHeat { return RackHeat{r.First, r.Highest.Celsius, r.Highest.Limit} }
	described.Load = &RackLoad{
		Seconds:   load.Loaded.Seconds(),
		Sustained: verdict.Sustained,
		Counts:    load.Counts,
		Adapter:   heat(load.Adapter),
		Module:    heat(load.Module),
		Periods:   make([]RackPeriod, len(measured.BurnIn.Ends)),
	}
	for i := range described.Load.Periods {
		period := &load.Periods[i]
		described.Load.Periods[i] = RackPeriod{
			nodeAt(measured, period.Partner), period.Bandwidth(), period.Stalls, period.Celsius, period.ModuleCelsius,
		}
	}
	return described
}
