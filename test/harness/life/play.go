package life

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Node is the name of the cable's host.
const Node = "gpu001"

// Port is the cable's end on that host.
var Port = host.PortID{Device: "mlx5_0", Number: 1}

// Moment is the truth at one multiple of a life's Interval, and what the exporter makes of it.
type Moment struct {
	At time.Duration
	Phase
	// Events and Losses are those since the moment before. A link that the host takes down is no loss.
	Events []Event
	Losses int
	// Restarted is true for the first moment of an exporter's process, and Booting within the boot grace.
	Restarted, Booting bool
	// Status is nil while the exporter is stopped.
	Status *monitor.Status
}

// Play yields each moment of the life. A restart keeps only what the exporter had asked to have stored.
func (l Life) Play() iter.Seq[Moment] {
	return func(yield func(Moment) bool) {
		p := &player{Life: l, phase: Phase{Link: Sound}, booted: -24 * time.Hour}
		for at := time.Duration(0); at <= l.Length; at += l.Interval {
			moment := Moment{At: at}
			for len(p.Phases) > 0 && p.Phases[0].From <= at {
				p.enter(p.Phases[0], &moment)
				p.Phases = p.Phases[1:]
			}
			moment.Phase = p.phase
			moment.Booting = at-p.booted < l.BootGrace
			if !p.phase.Stopped {
				p.judge(&moment)
			}
			if !yield(moment) {
				return
			}
		}
	}
}

// began is the host's time at the start of every life.
var began = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// player is the host and its exporter.
type player struct {
	Life
	phase      Phase
	booted     time.Duration
	linkDowned uint64
	// memory is nil while no exporter runs. stateFile is nil while there is none.
	memory    *state.Memory
	stateFile []byte
	// orders are the commands that wait for the exporter.
	orders []func(*state.Memory, time.Time)
}

func (p *player) enter(next Phase, moment *Moment) {
	retrained := p.phase.Link.Up() && next.Link != p.phase.Link && next.Link != Gone
	if retrained || next.Event == Bounce && next.Link.Up() {
		p.linkDowned++
		if next.Event != Shutdown {
			moment.Losses++
		}
	}
	if next.Event == Boot || next.Link == Gone {
		p.linkDowned = 0
	}
	switch next.Event {
	case Boot:
		p.booted = next.From
	case LoseState:
		p.stateFile = nil
		p.orders = nil
	case Forget:
		p.orders = append(p.orders, func(m *state.Memory, _ time.Time) { m.Forget(state.Everything()) })
	}
	if next.Held != p.phase.Held {
		p.orders = append(p.orders, holdOrder(next.Held))
	}
	if next.Stopped {
		p.memory = nil
	}
	if next.Event != "" {
		moment.Events = append(moment.Events, next.Event)
	}
	p.phase = next
}

// holdOrder begins or ends planned work on the whole host.
func holdOrder(begins bool) func(*state.Memory, time.Time) {
	return func(memory *state.Memory, now time.Time) {
		holding := state.Holding{Given: now}
		if begins {
			holding.Duration = incident.LongestHold
		}
		holding.Apply(memory)
	}
}

func (p *player) judge(moment *Moment) {
	if p.memory == nil {
		moment.Restarted = true
		p.memory = &state.Memory{}
		if p.stateFile != nil {
			must(json.Unmarshal(p.stateFile, p.memory))
		}
	}
	evidence := &node.Evidence{
		Node: Node, Now: began.Add(moment.At), Host: p.read(moment.At), Booting: moment.Booting, Confirm: p.Confirm,
		Allows: func(string) bool { return true },
	}
	for _, order := range p.orders {
		order(p.memory, evidence.Now)
	}
	verdict, changed := p.memory.Assess(evidence)
	if changed || len(p.orders) > 0 {
		p.save()
	}
	p.orders = nil
	moment.Status = &monitor.Status{
		Node: Node, Time: evidence.Now, Host: evidence.Host, Booting: moment.Booting, Verdict: verdict,
	}
}

// save spares the work if no later exporter will read the file.
func (p *player) save() {
	for _, later := range p.Phases {
		if later.Stopped {
			var err error
			p.stateFile, err = json.Marshal(p.memory)
			must(err)
			return
		}
	}
}

func (p *player) read(at time.Duration) *host.Host {
	reading := &host.Host{Uptime: host.Read(at - p.booted)}
	if p.phase.Link == Gone {
		return reading
	}
	port := host.Port{
		ID: Port, Layer: link.InfiniBand, State: host.Read(link.Active), PhysicalState: host.Read(link.LinkUp),
		Rate: link.NewRate(4, link.HDR), Counters: []host.Counter{{Name: "link_downed", Value: p.linkDowned}},
	}
	switch p.phase.Link {
	case Slow:
		port.Rate = link.NewRate(4, link.EDR)
	case Down:
		port.State = host.Read(link.Down)
		port.PhysicalState = host.Read(link.Polling)
		port.Rate = link.Rate{}
	}
	fullBus := link.PCIe{GTps: 32, Lanes: 16}
	bus := host.PCIeHop{Current: fullBus, Max: fullBus, ParentMax: fullBus}
	if p.phase.NarrowBus {
		bus.Current.Lanes = 8
	}
	adapter := host.Device{Name: Port.Device, Responsive: true, Ports: []host.Port{port}}
	adapter.Identity = host.Identity{BoardID: "cx6", NodeGUID: 0x1000, PCIAddress: "0000:01:00.0"}
	adapter.PCIe = []host.PCIeHop{bus}
	reading.Devices = []host.Device{adapter}
	return reading
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
