// Package life invents lives of one cable: its faults, bounces and repairs, and the restarts, reboots, lost state files
// and holds of its host. Play has the exporter's own code judge one, in virtual time.
package life

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Link is the true condition of the cable and its adapter.
type Link string

// The conditions.
const (
	Sound Link = "sound"
	// Slow is half of the full rate.
	Slow Link = "slow"
	Down Link = "down"
	// Gone is an adapter that has dropped off the bus.
	Gone Link = "gone"
)

// Up reports whether the link carries data.
func (l Link) Up() bool { return l == Sound || l == Slow }

// Event is something that takes no time.
type Event string

// The events.
const (
	// Bounce is a loss of the link that only its counter shows.
	Bounce Event = "bounce"
	// Shutdown begins a phase in which the host has taken its link down, and the exporter still runs.
	Shutdown Event = "shutdown"
	Boot     Event = "boot"
	// LoseState happens only while the exporter is stopped.
	LoseState Event = "lose state"
	// Forget is a person's `ib_exporter forget`.
	Forget Event = "forget"
)

// Phase is how things are from some time on, until the next phase.
type Phase struct {
	From time.Duration
	// Event happens as the phase begins. It may be empty.
	Event Event
	Link  Link
	// NarrowBus is a fault of the adapter's PCIe link that is only worth a warning.
	NarrowBus bool
	// Stopped is true while the exporter does not run, and Held during planned work on the whole host.
	Stopped, Held bool
}

// Life is a cable's story. It begins and ends with a sound link and a running exporter.
type Life struct {
	Seed uint64
	// Confirm is --health.confirm, BootGrace is --health.boot-grace, and Interval is the time between judgements.
	Confirm, BootGrace, Interval time.Duration
	Phases                       []Phase
	Length                       time.Duration
}

// Draw invents a life, with the waits and the interval too. The same seed gives the same life.
func Draw(seed uint64) Life {
	random := rand.New(rand.NewPCG(seed, 0))
	confirm := pick(random, 20*time.Second, time.Minute, 2*time.Minute, 2*time.Minute, 5*time.Minute)
	return DrawFor(seed, confirm, confirm/pick[time.Duration](random, 4, 4, 5, 7, 15))
}

// DrawFor invents a life for the given --health.confirm and time between judgements.
func DrawFor(seed uint64, confirm, interval time.Duration) Life {
	a := &author{random: rand.New(rand.NewPCG(seed, 1)), now: Phase{Link: Sound}}
	a.Life = Life{Seed: seed, Confirm: confirm, BootGrace: 5 * confirm / 2, Interval: interval}
	a.last(1, 1)
	chapters := []func(){
		a.fault, a.fault, a.fault, a.comeAndGo, a.comeAndGo, a.repair, a.repair, a.repair, a.bounce, a.narrowBus,
		a.restart, a.reboot, a.reboot, a.reimage, a.plannedWork, a.forget,
	}
	for range 2 + a.random.IntN(5) {
		pick(a.random, chapters...)()
	}
	a.now.Link = Sound
	a.last(2, 7)
	return a.Life
}

// String lists the phases, a line each.
func (l Life) String() string {
	var lines strings.Builder
	fmt.Fprintf(&lines, "life %d: confirm %s, judged every %s, for %s\n", l.Seed, l.Confirm, l.Interval, l.Length)
	for _, phase := range l.Phases {
		fmt.Fprintf(&lines, "%+v\n", phase)
	}
	return lines.String()
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// author writes a life, chapter by chapter.
type author struct {
	Life
	random *rand.Rand
	now    Phase
}

// last has things stay as they are for some multiple of Confirm.
func (a *author) last(least, most float64) {
	a.now.From = a.Length
	a.Phases = append(a.Phases, a.now)
	a.now.Event = ""
	multiple := least + (most-least)*a.random.Float64()
	a.Length += max(time.Duration(multiple*float64(a.Confirm)).Round(time.Second), time.Second)
}

func (a *author) fault() {
	a.now.Link = pick(a.random, Slow, Slow, Down, Down, Gone)
	a.last(0.1, 3)
}

// comeAndGo has a fault return again and again, near the waits that decide.
func (a *author) comeAndGo() {
	fault := pick(a.random, Slow, Down)
	for range 2 + a.random.IntN(3) {
		a.now.Link = fault
		a.last(0.2, 1.5)
		a.now.Link = Sound
		a.last(0.2, 1.8)
	}
}

// repair reseats the cable until it works, and lets it be.
func (a *author) repair() {
	before := a.now.Link
	for range a.random.IntN(3) {
		a.now.Link = Down
		a.last(0.05, 0.8)
		a.now.Link = before
		a.last(0.05, 0.8)
	}
	a.now.Link = Sound
	a.last(0.5, pick(a.random, 2.0, 2, 2, 2, 7, 7, 7, 40))
}

func (a *author) bounce() {
	for range 1 + a.random.IntN(4) {
		a.now.Event = Bounce
		a.last(0.1, 2.5)
	}
}

func (a *author) narrowBus() {
	a.now.NarrowBus = !a.now.NarrowBus
	a.last(0.2, 3)
}

func (a *author) restart() {
	a.now.Stopped = true
	a.last(0.02, pick(a.random, 0.2, 3))
	a.now.Stopped = false
	a.last(0.1, 2)
}

func (a *author) reboot() { a.goDownAndBoot("") }

func (a *author) reimage() {
	a.now.Held = false
	a.goDownAndBoot(LoseState)
}

func (a *author) goDownAndBoot(meanwhile Event) {
	before := a.now.Link
	if before.Up() {
		a.now.Event = Shutdown
		a.now.Link = Down
		a.last(0.1, 0.6)
	}
	a.now.Event = meanwhile
	a.now.Stopped = true
	a.last(0.5, 4)
	a.now.Event = Boot
	a.now.Stopped = false
	a.now.Link = pick(a.random, Down, Down, Gone)
	a.last(0.1, 2)
	a.now.Link = pick(a.random, before, before, Sound, Slow)
	a.last(0.5, 3)
}

func (a *author) plannedWork() {
	a.now.Held = true
	a.last(0.3, 1)
	pick(a.random, a.fault, a.comeAndGo, a.repair, a.bounce, a.reboot)()
	a.now.Held = false
	a.last(0.3, 2)
}

func (a *author) forget() {
	a.now.Event = Forget
	a.last(0.3, 2)
}
