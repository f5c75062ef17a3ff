package mesh

import (
	"sync"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// longestOutagePause is how long a peer whose exporter is down is left alone at most.
const longestOutagePause = 5 * time.Minute

// contacts holds the peer list, the node's own entry in it, and the peers whose exporters do not answer.
type contacts struct {
	*env

	mu       sync.Mutex
	roster   *roster.Roster
	identity *roster.Identity
	outages  backoffs
	// version grows with every change that may bear on the choice of partners.
	version uint64
}

// listing is the peer list as of one moment.
type listing struct {
	*roster.Roster
	// entry is the node's own entry, or empty until it is confirmed. place is that entry or the best guess at it.
	place, entry string
	version      uint64
}

func newContacts(e *env) *contacts {
	return &contacts{
		env:      e,
		roster:   roster.New(nil),
		identity: roster.NewIdentity(e.Name, e.Aliases, e.ListenPort),
		outages:  backoffs{},
	}
}

func (c *contacts) list() listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return listing{c.roster, c.identity.Place(), c.identity.Entry(), c.version}
}

func (c *contacts) setRoster(peers *roster.Roster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roster = peers
	c.version++
	c.identity.Guess(peers)
}

// guesses are the entries that may yet prove to be this node.
func (c *contacts) guesses() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity.Guesses()
}

func (c *contacts) isSelf(address string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity.IsSelf(address)
}

// hello builds this node's hello to an entry. rail, unless empty, asks about that rail only.
func (c *contacts) hello(address, rail string) peer.Hello {
	c.mu.Lock()
	defer c.mu.Unlock()
	return peer.Hello{
		Node:     c.Name,
		Instance: c.Instance,
		Entry:    c.identity.Announced(),
		Dialed:   address,
		Rail:     rail,
	}
}

// outage is why and until when a peer is passed over. Its err is nil if the peer's exporter last answered.
func (c *contacts) outage(address string) backoff {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outages[address]
}

// noteCall records the outcome of any request to a peer. instance is the process that answered, or empty.
func (c *contacts) noteCall(address, instance string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	self := instance == c.Instance
	mayRuleOutGuess := instance != "" && c.identity.Searching()
	if (self || mayRuleOutGuess) && c.roster.Contains(address) {
		defer c.noteIfMoved(c.identity.Place())
		c.identity.Answered(address, self)
	}
	reason := probe.ReasonOf(err)
	wasDown := c.outages.has(address)
	if reason.ExporterDown() {
		c.outages.add(address, err, c.now(), min(c.Interval, longestOutagePause))
	} else if wasDown {
		delete(c.outages, address)
	}
	if reason.ExporterDown() != wasDown {
		c.version++
	}
	if reason.ExporterDown() && !wasDown {
		logger := level.Warn(c.Logger)
		if reason == probe.PeerDown { // Routine in a large cluster, and counted.
			logger = level.Debug(c.Logger)
		}
		_ = logger.Log("msg", "Passing over a peer", "peer", address, "reason", reason, "err", err)
	}
}

// noteCaller takes the entry that a caller dialed as a guess at this node's own. If the caller was
// thought to be down, it may be tried again at once.
func (c *contacts) noteCaller(caller *peer.Hello) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.noteIfMoved(c.identity.Place())
	c.identity.HeardDialed(caller.Dialed, c.roster)
	if outage, down := c.outages[caller.Entry]; down && probe.ReasonOf(outage.err) == probe.PeerDown {
		outage.until = c.now()
		c.outages[caller.Entry] = outage
		c.version++
	}
}

func (c *contacts) noteIfMoved(before string) {
	if c.identity.Place() != before {
		c.version++
	}
}

// forget drops the outages of peers that nobody has wanted for a long time.
func (c *contacts) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outages.forget(c.now().Add(-c.evidenceLifetime()))
}

// unreached describes those of the wanted peers that are down.
func (c *contacts) unreached(wanted map[string]bool) probe.UnreachedPeers {
	c.mu.Lock()
	defer c.mu.Unlock()
	var peers []probe.UnreachedPeer
	for address := range wanted {
		if outage, down := c.outages[address]; down && c.roster.Contains(address) {
			peers = append(peers, probe.UnreachedPeer{
				Address: address, Since: outage.since, Reason: probe.ReasonOf(outage.err), Error: errorText(outage.err),
			})
		}
	}
	return probe.Unreached(peers)
}
