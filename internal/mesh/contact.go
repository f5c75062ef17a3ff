package mesh

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
)

// passList holds the peers that are passed over, by address.
type passList map[string]passing

// passing is why a peer is passed over, and until when.
type passing struct {
	err          error
	since, until time.Time
	pause        time.Duration
}

// add passes a peer over for twice as long as last time, up to longest.
func (p passList) add(address string, err error, now time.Time, longest time.Duration) {
	pause := min(max(2*p[address].pause, time.Second), longest)
	p[address] = passing{err, sooner(p[address].since, now), now.Add(pause), pause}
}

// holds returns why a peer is passed over, or nil if it may be tried.
func (p passList) holds(address string, now time.Time) error {
	if entry, listed := p[address]; listed && now.Before(entry.until) {
		return entry.err
	}
	return nil
}

func (p passList) has(address string) bool {
	_, listed := p[address]
	return listed
}

// forget drops the peers that nobody has wanted to try since a time.
func (p passList) forget(since time.Time) {
	maps.DeleteFunc(p, func(_ string, entry passing) bool { return entry.until.Before(since) })
}

// introduce is this node's hello to an entry, asking of one rail.
func (n *Node) introduce(address, rail string) peer.Hello {
	return peer.Hello{
		Node: n.config.Name, Instance: n.config.Instance, Entry: cmp.Or(n.identity.entry, n.identity.unlisted),
		Dialed: address, Rail: rail,
	}
}

// greet says hello. It gives an error for this node itself.
func (n *Node) greet(ctx context.Context, address string, self peer.Hello) (reply peer.Hello, err error) {
	n.unlocked(func() { reply, err = n.config.Network.Hello(ctx, address, self) })
	if err == nil && reply.Instance == n.config.Instance {
		n.foundSelf(address)
		err = measure.Errorf(measure.Self, "%s is this node", address)
	}
	n.noteContact(ctx, address, err)
	return reply, err
}

// noteContact keeps the outages current after any exchange with a peer.
func (n *Node) noteContact(ctx context.Context, address string, err error) {
	const longestPause = 5 * time.Minute
	reason, wasDown := measure.ReasonOf(err), n.outages.has(address)
	switch {
	case ctx.Err() != nil:
	case reason.ExporterDown():
		n.outages.add(address, err, n.now(), min(n.config.Interval, longestPause))
		if !wasDown {
			n.reviewAll()
			logger := level.Warn(n.config.Logger)
			if reason == measure.PeerDown { // Routine in a large cluster, and counted.
				logger = level.Debug(n.config.Logger)
			}
			_ = logger.Log("msg", "Passing over a peer", "peer", address, "reason", reason, "err", err)
		}
	case wasDown:
		delete(n.outages, address)
		n.reviewAll()
	}
}

// heardFrom ends the wait for a peer that was down and has now called.
func (n *Node) heardFrom(entry string) {
	if outage, down := n.outages[entry]; down && measure.ReasonOf(outage.err) == measure.PeerDown {
		outage.until = n.now()
		n.outages[entry] = outage
		n.reviewAll()
	}
}

// passedOver returns why a lane does not try a peer for now, or nil.
func (n *Node) passedOver(l *lane, address string) error {
	if err := n.outages.holds(address, n.now()); err != nil {
		return err
	}
	return l.unsuited.holds(address, n.now())
}

// sighting is what a peer has said of its port on one rail.
type sighting struct {
	peer.Offer
	node, instance string
	// asked is when the question left, so ages counted from it err on the old side.
	asked time.Time
}

func sight(hello peer.Hello, rail string, asked time.Time) (seen sighting, offered bool) {
	seen = sighting{node: hello.Node, instance: hello.Instance, asked: asked}
	for i := range hello.Ports {
		if hello.Ports[i].Rail == rail {
			seen.Offer = hello.Ports[i]
			return seen, true
		}
	}
	return seen, false
}

func (s *sighting) standing(kind measure.Kind) peer.Standing {
	if kind == measure.Latency {
		return s.Latency
	}
	return s.Bandwidth
}

// well is when the peer last did well with someone else; zero if never.
func (s *sighting) well(kind measure.Kind) time.Time {
	if ago := s.standing(kind).WellAgo; ago > 0 {
		return s.asked.Add(-ago)
	}
	return time.Time{}
}

// refusal is the error that a bandwidth probe would meet, or nil.
func (s *sighting) refusal() error {
	if s.Declines == "" {
		return nil
	}
	reason := s.Declines
	if reason.Class() != measure.Yield && reason != measure.Disabled { // From a newer version.
		reason = measure.Busy
	}
	return declined(reason, true)
}

// ask greets a peer about a lane's rail, and passes it over if it lacks that.
// retest, unless empty, invites it to probe this node.
func (n *Node) ask(ctx context.Context, l *lane, address string, retest measure.Kind) (sighting, error) {
	self, asked := n.introduce(address, l.rail), n.now()
	self.Retest = retest
	reply, err := n.greet(ctx, address, self)
	seen, offered := sight(reply, l.rail, asked)
	if err == nil && !offered {
		err = measure.Errorf(measure.NoRail, "%s offers no port on the rail %s", address, l.rail)
	}
	n.noteUnsuited(l, address, err)
	return seen, err
}

// noteUnsuited passes a peer over if the error says that it cannot be the
// lane's partner. One that only forbids bandwidth probes still can.
func (n *Node) noteUnsuited(l *lane, address string, err error) {
	if reason := measure.ReasonOf(err); err != nil && reason.Class() == measure.Unsuited && reason != measure.Disabled {
		l.unsuited.add(address, err, n.now(), n.config.Interval)
		if l.path(address) != nil {
			l.keepPaths(func(p *path) bool { return p.address != address })
			l.review = n.now()
		}
	}
}
