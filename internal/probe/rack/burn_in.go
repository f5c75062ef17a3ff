package rack

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// LongestBurnIn is how long a host may be kept under load.
const LongestBurnIn = 24 * time.Hour

// BurnIn is the record of a rack under sustained load. Its time is cut into
// periods, in each of which a port has one partner at most.
type BurnIn struct {
	// Wanted is the length that was asked for, and Took is the length so far.
	Wanted, Took time.Duration
	// Ends are the times at which the periods ended, from the start.
	Ends []time.Duration
	// Hosts and Ports are indexed like the rack's Hosts and Ports.
	Hosts []HostLoad
	Ports []PortLoad
}

// HostLoad is what became of a host's exporter.
type HostLoad struct {
	Restarts int
	// Reason and Error say why its latest reading failed.
	Reason probe.Reason
	Error  string
}

// PortLoad is what the load did to one port.
type PortLoad struct {
	// Periods has an element for each period that has begun.
	Periods []LoadPeriod
	// Loaded is how long the port moved data, and Refused is how long its own host refused the
	// load. Reason and Error describe the latest refusal by either end.
	Loaded, Refused time.Duration
	Reason          probe.Reason
	Error           string

	// Counts say by how much each of the port's counters has risen during the load.
	Counts map[probe.LoadCount]uint64
	// Adapter and Module are the first and the highest temperatures.
	Adapter, Module HeatRange
	// Down is true if it was not active at the latest reading.
	Down bool
	// latest holds each total as it was last read.
	latest probe.PortReading
}

// HeatRange is in degrees Celsius. It is zero for a sensor that was never read.
type HeatRange struct {
	First   float64
	Highest probe.Heat
}

func (r *HeatRange) observe(heat probe.Heat) {
	if r.First == 0 {
		r.First = heat.Celsius
	}
	r.Highest.KeepHotter(heat)
}

// LoadPeriod is a port's part in one period.
type LoadPeriod struct {
	// Partner is an index into the rack's Ports, or NoPartner.
	Partner int
	// Sent and Received are the sums of the measured bandwidths, in bytes per second.
	Sent, Received float64
	// Slices counts the probes that gave a bandwidth, and Stalls those in which no data got through.
	Slices, Stalls int32
	// Celsius is the adapter's latest temperature, and ModuleCelsius the module's; 0 if unknown.
	Celsius, ModuleCelsius float32
}

// Bandwidth is the mean of the slower direction, or 0 if there is none.
func (p *LoadPeriod) Bandwidth() float64 { return min(p.Sent, p.Received) / float64(max(p.Slices, 1)) }

// Observe adds the counters and temperatures that the port's exporter has just reported.
func (l *PortLoad) Observe(port *probe.InventoryPort) {
	l.Down = port.Down
	reading := port.Reading
	if reading == nil {
		return
	}
	if l.Counts == nil {
		l.Counts = map[probe.LoadCount]uint64{}
		l.latest.Counts = map[probe.LoadCount]uint64{}
	}
	for _, name := range probe.LoadCounts() {
		total, has := reading.Counts[name]
		if !has {
			continue
		}
		before, had := l.latest.Counts[name]
		rise := host.Total{Value: total, OK: true}.RiseSince(host.Total{Value: before, OK: had})
		l.Counts[name] += rise.Count
		l.latest.Counts[name] = total
	}
	l.latest.Stuck = l.latest.Stuck || reading.Stuck
	l.latest.ErrorLimit = max(l.latest.ErrorLimit, reading.ErrorLimit)
	l.Adapter.observe(reading.Adapter)
	l.Module.observe(reading.Module)
	if last := len(l.Periods) - 1; last >= 0 {
		l.Periods[last].Celsius = float32(reading.Adapter.Celsius)
		l.Periods[last].ModuleCelsius = float32(reading.Module.Celsius)
	}
}
