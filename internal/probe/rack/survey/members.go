package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// burnInLinger is how long an exporter still reports a burn-in after its load has ended.
const burnInLinger = 4 * time.Second

// member is the exporter at one entry of --hosts.
type member struct {
	peer.Inventory
	address string
	err     error
	// aliases are the entries that peer lists may have for this member.
	aliases []string
	// book is its own peer list, or nil if it has none.
	book addressBook
	// ports are indexes into the rack's Ports.
	ports []int
}

// findMembers asks every entry for its inventory, and fills in the rack's hosts and ports.
func (r *run) findMembers(ctx context.Context) {
	r.members = make([]member, len(r.Entries))
	var asked atomic.Int64
	each(len(r.Entries), func(i int) {
		m := r.ask(ctx, r.Entries[i])
		if m.InBurnIn && sleep(ctx, burnInLinger) {
			m = r.ask(ctx, r.Entries[i])
		}
		r.members[i] = m
		r.Progress(fmt.Sprintf("Asked %d of %d hosts", asked.Add(1), len(r.Entries)))
	})
	seen := map[string]bool{}
	r.members = slices.DeleteFunc(r.members, func(m member) bool { // A host may be listed under two names.
		repeated := seen[m.Instance] && m.Instance != ""
		seen[m.Instance] = true
		return repeated
	})
	slices.SortStableFunc(r.members, func(a, b member) int {
		return text.Compare(cmp.Or(a.Node, a.address), cmp.Or(b.Node, b.address))
	})
	r.fillRack()
	r.readAddressBooks(ctx)
}

func (r *run) ask(ctx context.Context, address string) member {
	m := member{address: address}
	m.Inventory, m.err = r.inventory(ctx, address, peer.Question{})
	if m.err == nil && m.Instance == "" {
		m.Inventory = peer.Inventory{}
		m.err = probe.Errorf(probe.Protocol, "the service at this address is not an exporter's peer API")
	}
	return m
}

// inventory asks an exporter for its inventory, and tries again while that exporter is at its rate limit.
func (r *run) inventory(ctx context.Context, address string, question peer.Question) (peer.Inventory, error) {
	const tries = 5
	for try := 1; ; try++ {
		inventory, err := r.Exporters.Inventory(ctx, address, question)
		if probe.ReasonOf(err) != probe.RateLimited || try == tries || !sleep(ctx, time.Second) {
			return inventory, err
		}
	}
}

func (r *run) fillRack() {
	names := map[string]int{}
	transports := map[probe.Transport]int{}
	for _, m := range r.members {
		names[m.Node]++
		transports[m.Transport]++
	}
	r.rack.Transport = probe.RDMA
	if transports[probe.TCP] > transports[probe.RDMA] {
		r.rack.Transport = probe.TCP
	}
	for i := range r.members {
		m := &r.members[i]
		host := rack.Host{Entry: m.address, Name: m.Node, Problems: m.Problems}
		if m.Instance != "" && (names[m.Node] > 1 || m.Node == "") {
			host.Name = text.Join(" at ", m.Node, m.address)
		}
		switch {
		case m.err != nil:
		case m.Transport != r.rack.Transport:
			m.err = probe.Errorf(probe.NoRail, "it probes over %s, and most hosts over %s",
				strings.ToUpper(string(m.Transport)), strings.ToUpper(string(r.rack.Transport)))
		case m.InBurnIn:
			m.err = probe.Errorf(probe.Busy, "another command's burn-in is loading it")
		}
		if m.err != nil {
			host.Reason = probe.ReasonOf(m.err)
			host.Error = m.err.Error()
			m.Ports = nil
		}
		r.rack.Hosts = append(r.rack.Hosts, host)
		for _, port := range m.Ports {
			m.ports = append(m.ports, len(r.rack.Ports))
			r.rack.Ports = append(r.rack.Ports, rack.Port{Host: i, InventoryPort: port})
		}
	}
}

// find returns an inventory's entry for one of the rack's ports, or nil. Over TCP
// a host has one entry, whose port changes with the route.
func (r *run) find(inventory *peer.Inventory, port int) *probe.InventoryPort {
	for i := range inventory.Ports {
		if listed := &inventory.Ports[i]; listed.ID == r.rack.Ports[port].ID || r.rack.Transport == probe.TCP {
			return listed
		}
	}
	return nil
}

// askAbsentAgain asks the hosts that have dropped out or had a job, and reports whether any port is available again.
func (r *run) askAbsentAgain(ctx context.Context) bool {
	var back atomic.Bool
	each(len(r.members), func(i int) {
		m := &r.members[i]
		host := &r.rack.Hosts[i]
		if !slices.ContainsFunc(m.ports, func(port int) bool {
			return host.Reason != "" || r.rack.Ports[port].Declines.ForJob()
		}) {
			return
		}
		again := r.ask(ctx, m.address)
		if again.err != nil || again.Node != m.Node {
			return
		}
		for _, port := range m.ports {
			now := r.find(&again.Inventory, port)
			p := &r.rack.Ports[port]
			if now != nil && now.Declines == "" && (host.Reason != "" || p.Declines.ForJob()) {
				p.Declines = ""
				p.Obstacle = ""
				back.Store(true)
			}
		}
		m.Instance = again.Instance
		host.Reason = ""
		host.Error = ""
	})
	return back.Load()
}
