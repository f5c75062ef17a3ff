package mesh

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// nearbyTried is how many entries on each side in the sorted list a port tries when it reaches nobody.
const nearbyTried = 4

// partnerReview is one pass at choosing a port's partners.
type partnerReview struct {
	*prober
	list  listing
	began time.Time
	// former are the partners from before the review.
	former []string

	chosen []string
	// These are peers that were passed over. unreached are those whose exporter is down, and formerDown the
	// former partners among them. strangers have a path that has never passed data.
	formerDown, unreached, strangers []string
	// again is when a peer that was passed over is worth another try.
	again time.Time
}

// choosePartners gives the port its first mate and the next live peers on the ring that are on other
// switches. Where those are too few, it takes any peer that the port can reach. If the review runs out
// of greetings or time, it goes on at the next tick.
func (p *prober) choosePartners(ctx context.Context, list listing) {
	c := &partnerReview{prober: p, list: list, began: p.now(), former: p.partners.list()}
	mates := slices.Values(p.mates.after(list.place))
	elsewhere := func(address string) bool { return !p.mates.has(address) }
	anywhere := func(string) bool { return true }

	if p.Partners > 1 {
		c.fill(ctx, 1, mates, p.mates.has)
	}
	if p.reach.reachesNobody() {
		likely := slices.Concat(p.reach.likelyReachable(), list.Nearby(list.place, nearbyTried))
		c.fill(ctx, p.Partners, slices.Values(likely), anywhere)
	}
	walked := c.fill(ctx, p.Partners, list.After(p.rail, list.place), elsewhere)
	if !walked {
		c.keepFormer(elsewhere)
	}
	c.fill(ctx, p.Partners, mates, anywhere)
	if len(c.chosen) < p.Partners && p.reach.search().Strangers > 0 {
		c.fill(ctx, p.Partners, slices.Values(p.reach.likelyReachable()), anywhere)
	}
	c.keepFormer(anywhere)
	p.reach.setExhausted(walked && len(c.chosen) < p.Partners)
	c.install()
}

// fill adds the wanted candidates that are fit until upTo partners are chosen. It returns false if it
// had to stop early.
func (c *partnerReview) fill(
	ctx context.Context, upTo int, candidates iter.Seq[string], wanted func(string) bool,
) bool {
	for address := range candidates {
		if len(c.chosen) >= upTo || ctx.Err() != nil {
			break
		}
		if slices.Contains(c.chosen, address) || !wanted(address) || c.contacts.isSelf(address) {
			continue
		}
		firstMate := len(c.chosen) == 0 && c.Partners > 1 && c.mates.has(address)
		fit := c.stillFit(address)
		if !fit && !c.waitUntil(address, firstMate).After(c.now()) {
			if c.now().Sub(c.began) > c.tick() || !c.reach.mayTry(address) || !c.partners.mayGreet() {
				c.again = c.now()
				return false
			}
			fit = c.tryPartner(ctx, address, firstMate, wanted)
		}
		if fit {
			c.chosen = append(c.chosen, address)
		} else {
			c.passOver(address, firstMate)
		}
	}
	return true
}

// stillFit reports whether a peer is a partner already, and still fit to be.
func (c *partnerReview) stillFit(address string) bool {
	if !slices.Contains(c.former, address) || !c.partners.has(address) || c.contacts.outage(address).err != nil {
		return false
	}
	_, stranger := c.reach.stranger(address)
	return !stranger
}

// waitUntil is the time until which a peer is passed over.
func (c *partnerReview) waitUntil(address string, firstMate bool) time.Time {
	stranger, _ := c.reach.stranger(address)
	until := later(later(c.contacts.outage(address).until, c.partners.unfit(address).until), stranger.until)
	return later(until, c.partners.putOffUntil(address, firstMate))
}

// passOver notes why a peer was not chosen, and when to try it again.
func (c *partnerReview) passOver(address string, firstMate bool) {
	if until := c.waitUntil(address, firstMate); until.After(c.began) {
		c.again = sooner(c.again, until)
	}
	add := func(list *[]string) {
		if !slices.Contains(*list, address) {
			*list = append(*list, address)
		}
	}
	if c.contacts.outage(address).err != nil {
		c.unreached = append(c.unreached, address)
		if slices.Contains(c.former, address) {
			add(&c.formerDown)
		}
		return
	}
	_, stranger := c.reach.stranger(address)
	hasPath := c.results.peerOf(address).instance != ""
	if stranger && hasPath && len(c.strangers) < c.Partners {
		add(&c.strangers)
	}
}

// tryPartner reports whether a peer can be a partner. It makes a latency probe first, since only a
// session shows that the two ports share a partition and a network, and an unsuited peer must not
// displace a partner.
func (c *partnerReview) tryPartner(ctx context.Context, address string, firstMate bool, wanted func(string) bool) bool {
	doubted := c.partners.unfit(address).err != nil
	status, err := c.ask(ctx, address, "")
	wentDown := slices.Contains(c.former, address) && c.contacts.outage(address).err != nil
	switch {
	case c.stillFit(address):
		return true
	case probe.ReasonOf(err) == probe.Self || wentDown:
		return false
	case err != nil:
		c.record(&attempt{
			request: request{kind: probe.Latency, purpose: probe.Scheduled, address: address, peer: status},
			local:   *c.port(),
			err:     err,
		})
		return false
	case c.isChosen(status.instance):
		c.partners.dropIfUnsuited(address, probe.Errorf(probe.Self, "%s is a partner under another name", address))
		return false
	case !wanted(address): // Its answer has shown which switch it is on.
		return false
	case !firstMate && c.hasEnoughCallers(&status) && !c.reach.reachesNobody():
		c.partners.putOff(address)
		return false
	}
	first := c.probe(ctx, request{
		kind: probe.Latency, purpose: probe.Scheduled, address: address, partner: true, peer: status,
	})
	if _, stranger := c.reach.stranger(address); stranger {
		c.reach.payForTry()
		return false
	}
	if c.passedOver(address) != nil || first.skipped() && doubted {
		return false
	}
	// The probe showed nothing, and the peer may be another stranger.
	if first.skipped() && c.reach.search().Strangers > 0 && !c.reach.has(address) {
		c.partners.putOff(address)
		c.again = sooner(c.again, c.soon())
		return false
	}
	c.partners.markFit(address)
	c.schedule.add(address, first.contended())
	return true
}

// hasEnoughCallers reports whether a peer should take no further caller. A port answers at most one path
// more than it starts. Without this limit, skipping mates or strangers on the ring would give some ports
// many more.
func (c *partnerReview) hasEnoughCallers(status *peerStatus) bool {
	relation := c.port().Switch.RelationTo(status.Switch)
	skips := relation != link.UnknownSwitch || c.reach.search().Strangers > 0
	full := skips && status.Callers > c.Partners
	fullFromAfar := relation == link.OtherSwitch && status.FarCallers >= c.Partners
	return full || fullFromAfar
}

// leaveIfTooManyCallers gives up a new partner on another switch that turns out to have enough callers
// without this port. A peer that has just restarted reports too few, until its callers have called
// again.
func (p *prober) leaveIfTooManyCallers(a *attempt) {
	if a.relation != link.OtherSwitch || a.peer.Callers <= p.Partners || !p.partners.has(a.address) {
		return
	}
	if p.now().Sub(p.results.peerOf(a.address).partnerSince) < 2*p.callerLifetime() {
		p.partners.putOff(a.address)
		p.partners.keepOnly(func(address string) bool { return address != a.address })
	}
}

func (c *partnerReview) isChosen(instance string) bool {
	return slices.ContainsFunc(c.chosen, func(address string) bool {
		return c.results.peerOf(address).instance == instance
	})
}

// keepFormer fills the remaining places with former partners that are still fit.
func (c *partnerReview) keepFormer(wanted func(string) bool) {
	for _, address := range c.former {
		eligible := wanted(address) && c.stillFit(address)
		if len(c.chosen) < c.Partners && eligible && !c.isChosen(c.results.peerOf(address).instance) {
			c.chosen = append(c.chosen, address)
		}
	}
}

// install makes the chosen peers the partners. It adds some failing paths, so that their series stay
// visible. Strangers stay while the port reaches nobody and no subnet explains that. Former partners
// that are down stay until they are replaced, and then one of them stays for as long as a result would
// last.
func (c *partnerReview) install() {
	paths := c.chosen
	if search := c.reach.search(); search.Reached == 0 && !search.OtherSubnet {
		for _, address := range slices.Concat(c.former, c.strangers) {
			_, stranger := c.reach.stranger(address)
			answers := c.contacts.outage(address).err == nil
			if stranger && answers && len(paths) < c.Partners && !slices.Contains(paths, address) {
				paths = append(paths, address)
				c.schedule.add(address, false)
			}
		}
	}
	for _, address := range c.formerDown {
		recent := c.now().Sub(c.results.peerOf(address).lastAnswer) <= c.lifetime(probe.Bandwidth)
		hasPlace := len(paths) < c.Partners || len(paths) == c.Partners && recent
		if hasPlace && !slices.Contains(paths, address) {
			paths = append(paths, address)
		}
	}
	if due(c.again, c.now()) { // The review stopped early, so keep the peers that it did not get to.
		c.unreached = append(c.unreached, c.partners.missing()...)
		slices.Sort(c.unreached)
		c.unreached = slices.Compact(c.unreached)
	}
	c.partners.install(paths, c.unreached, c.again)
	c.partners.keepOnly(c.contacts.list().Contains) // The list may have changed during a greeting.
	c.schedule.keepOnly(c.partners.list())
	c.results.keepOnly(c.partners.list())
}
