package lldp

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

const (
	// followInterval is how often the sockets are matched to the host's interfaces.
	followInterval = 2 * time.Second
	// usualTTL is four of the usual 30 s between a switch's frames.
	usualTTL = 2 * time.Minute
)

// Host is what a Listener needs of a monitor.Monitor.
type Host interface {
	Latest() *monitor.Status
	JudgeSoon()
}

// Listener hears the switches of a host's RoCE ports. It is a monitor.Source.
type Listener struct {
	Host   Host
	Logger log.Logger

	mu     sync.Mutex
	cables map[string]*cable
}

// cable is one interface that is listened on: a port's own, or a member of its bond.
type cable struct {
	socket *socket
	err    error
	latest announcement
	// since is when the switch was last heard or, if that is later, when hearing it last became possible.
	since time.Time
}

// Run follows the host's interfaces until ctx ends.
func (l *Listener) Run(ctx context.Context) error {
	defer l.follow(&host.Host{})
	for tick := time.Tick(followInterval); ; {
		if seen := l.Host.Latest().Host; seen != nil {
			l.follow(seen)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// Once does nothing. A switch may take 30 s to send a frame, so a command takes the switch's name from the state file.
func (*Listener) Once(context.Context) error { return nil }

// cablesOf lists a port's interfaces, each with whether its link is up.
func cablesOf(port *host.Port) (cables []host.BondMember) {
	if port.Layer != link.Ethernet || port.Netdev.Name == "" {
		return nil
	}
	if len(port.Netdev.Members) > 0 {
		return port.Netdev.Members
	}
	return []host.BondMember{{Name: port.Netdev.Name, Up: !port.Down()}}
}

func (l *Listener) follow(seen *host.Host) {
	wanted := map[string]*cable{}
	for _, port := range seen.Ports() {
		for _, member := range cablesOf(port) {
			wanted[member.Name] = l.open(member, wanted[member.Name])
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, c := range l.cables {
		if wanted[name] != c && c.socket != nil {
			_ = c.socket.Close() // Nothing was written.
		}
	}
	l.cables = wanted
}

// open returns a cable that is listened on, if it can be. Two ports may share one.
func (l *Listener) open(member host.BondMember, shared *cable) *cable {
	if shared != nil {
		return shared
	}
	c := l.cables[member.Name] // Only this goroutine replaces them.
	if c == nil || c.socket != nil && !c.socket.hears(member.Name) {
		c = &cable{}
	}
	socket := c.socket
	err := error(nil)
	if socket == nil {
		if socket, err = listen(member.Name); err == nil {
			go socket.receive(func(said announcement) { l.hear(c, said) })
		} else if c.err == nil {
			_ = level.Warn(l.Logger).Log("msg", "Cannot listen for LLDP", "interface", member.Name, "err", err)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !member.Up || c.since.IsZero() {
		c.since = time.Now()
	}
	c.socket = socket
	c.err = err
	return c
}

func (l *Listener) hear(c *cable, said announcement) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.since = time.Now()
	if said != c.latest {
		c.latest = said
		l.Host.JudgeSoon()
	}
}

// AddTo gives an answer for each Ethernet port.
func (l *Listener) AddTo(e *monitor.Evidence) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.LLDP = []node.LLDPAnswer{}
	for _, port := range e.Host.Ports() {
		if members := cablesOf(port); members != nil {
			e.LLDP = append(e.LLDP, l.answer(port.ID, members))
		}
	}
}

// answer joins the switches of a bond's members into one, once the switch of
// every member that is up has had time to send a frame.
func (l *Listener) answer(id host.PortID, members []host.BondMember) node.LLDPAnswer {
	answer := node.LLDPAnswer{Port: id}
	pending := false
	var heard []announcement
	for _, member := range members {
		switch c := l.cables[member.Name]; {
		case c == nil:
			pending = true
		case c.err != nil:
			answer.Error = c.err.Error()
		case time.Since(c.since) > max(c.latest.ttl, usualTTL):
		case c.latest.chassis == "":
			pending = pending || member.Up || len(members) == 1
		default:
			heard = append(heard, c.latest)
		}
	}
	answer.Silent = !pending && heard == nil
	if pending || heard == nil {
		return answer
	}
	slices.SortStableFunc(heard, func(a, b announcement) int { return strings.Compare(a.chassis, b.chassis) })
	var chassis, names, ports []string
	for _, said := range heard {
		chassis = append(chassis, said.chassis)
		names = append(names, said.name)
		ports = append(ports, said.port)
	}
	join := func(parts []string) string { return strings.Join(slices.Compact(parts), "+") }
	answer.Neighbor = link.Neighbor{Name: join(names), Chassis: join(chassis), PortName: join(ports)}
	return answer
}
