package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// recountPause is the time between two counts of a pool that is over its limit.
	recountPause = time.Second
	// withdrawTimeout bounds the undoing of a drain, which goes on when the check has been interrupted.
	withdrawTimeout = 10 * time.Second
	// writeAttempts is how often a write is tried that collides with another to the same node.
	writeAttempts = 5
)

// ErrConflict is a Scheduler's answer to a write if the node has changed since the last Look.
var ErrConflict = errors.New("the node has changed meanwhile")

// Scheduler is one node in Slurm or Kubernetes. Each write applies to the node as Look has last seen it.
type Scheduler interface {
	Look(ctx context.Context) (Standing, error)
	// Count must see every write that ended before it began.
	Count(ctx context.Context) (*Census, error)
	// Drain takes the node out of service, or gives its drain another reason.
	Drain(ctx context.Context, reason string) error
	Resume(ctx context.Context) error
	// Tell shows an outcome where a person will see it. It asks nothing of the scheduler if that is shown already.
	Tell(ctx context.Context, outcome Outcome) error
}

// State is where a check has left a node.
type State int

// The states.
const (
	InService State = iota
	Out
	// HeldBack is a node that would be out but for the limit.
	HeldBack
	// LeftAlone is a node that is not ours to change.
	LeftAlone
)

// Outcome is the result of a check.
type Outcome struct {
	State State
	Words string
}

// Check is one run of the policy on one node.
type Check struct {
	Policy
	Node      string
	Scheduler Scheduler
	Health    *Health
	Note      *Note
	// KeepNote has the exporter keep the note as it is now, in case the check does not reach its end.
	KeepNote func() error
	Sleep    func(time.Duration)
}

// Run makes the check and updates the note. It returns one line on where the node stands.
func (c *Check) Run(ctx context.Context) (string, error) {
	troubled := c.Health.Incident != ""
	if !troubled {
		c.Note.NextCount = 0
	}
	switch {
	case !troubled && c.Health.Doubt != "" && !c.Note.Draining:
		c.Note.CalmSince = 0
		return "nothing done, because " + c.Health.Doubt, nil
	case !troubled && c.Note.Settled:
		return soundWords, nil
	case c.Health.Running < c.Note.NextCount:
		return c.Note.Said, nil
	}
	c.Note.Settled = false
	if err := c.KeepNote(); err != nil {
		return "", err
	}
	standing, err := c.Scheduler.Look(ctx)
	if err != nil {
		return "", err
	}
	outcome, err := c.act(ctx, standing)
	if err != nil {
		return "", err
	}
	if err := c.Scheduler.Tell(ctx, outcome); err != nil {
		return "", fmt.Errorf("%s; but cannot show that: %w", outcome.Words, err)
	}
	c.Note.Settled = !troubled && (standing.Claim == nil || outcome.State == InService)
	return outcome.Words, nil
}

const soundWords = "no critical incident"

func (c *Check) act(ctx context.Context, standing Standing) (Outcome, error) {
	old := standing.Claim
	wanted := c.decide(c.Health, old, c.Note)
	switch {
	case old == nil && wanted.claim == nil:
		c.Note.Draining = false
		return Outcome{InService, soundWords}, nil
	case standing.HandsOff != "":
		return Outcome{LeftAlone, text.Join(": ", "left alone, because "+standing.HandsOff, c.Health.Incident)}, nil
	case old == nil:
		return c.admit(ctx, wanted.claim)
	case wanted.claim == nil:
		if err := c.replace(ctx, old, nil); err != nil {
			return Outcome{}, err
		}
		c.Note.noteReturn(renew(c.Health, old, nil), c.Health.Now)
		return Outcome{InService, "resumed, after " + old.Words}, nil
	}
	if err := c.replace(ctx, old, wanted.claim); err != nil {
		return Outcome{}, err
	}
	if wanted.claim.Uncounted {
		return c.recount(ctx, wanted)
	}
	c.Note.Draining = false
	return wanted.out(), nil
}

// out is the outcome of a decision whose drain stands.
func (d decision) out() Outcome {
	switch {
	case d.awaits != "":
		return Outcome{Out, "still drained, because " + d.awaits}
	case d.claim.ByHand:
		return Outcome{Out, "drained: " + ByHandPrefix + d.claim.Words}
	}
	return Outcome{Out, "drained: " + d.claim.Words}
}

// admit drains a node if the limit has room for it.
func (c *Check) admit(ctx context.Context, claim *Claim) (Outcome, error) {
	census, err := c.Scheduler.Count(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if crowded := c.Limit.crowding(census, Drained{c.Node, claim.Since}); crowded != nil {
		return c.holdBack(claim, census, crowded), nil
	}
	c.Note.Draining = true
	c.Note.Last = claim.Since
	if err := c.KeepNote(); err != nil {
		return Outcome{}, err
	}
	if err := c.replace(ctx, nil, claim); err != nil {
		return Outcome{}, err
	}
	return c.recount(ctx, decision{claim: claim})
}

// recount lets a new drain stand only once it has seen the pool within its limit, and otherwise undoes it. That needs
// no lock: of all the nodes that stay, the last to have written has counted every other.
//
// The scheduler holds the drain as uncounted meanwhile, so the work outlasts the death of this check, of the exporter
// and of the node's history.
func (c *Check) recount(ctx context.Context, wanted decision) (Outcome, error) {
	claim := wanted.claim
	for round := 0; ; round++ {
		census, err := c.Scheduler.Count(ctx)
		if err != nil {
			// To undo a drain that this history did not begin would lose all that is known of the fault.
			if c.Note.began(claim) {
				err = errors.Join(err, c.withdraw(ctx, claim))
			}
			return Outcome{}, err
		}
		crowded := c.Limit.crowding(census, Drained{c.Node, claim.Since})
		if crowded == nil {
			return wanted.out(), c.letStand(ctx, claim)
		}
		if round >= crowded.patience() {
			return c.holdBack(claim, census, crowded), c.withdraw(ctx, claim)
		}
		c.Sleep(recountPause)
	}
}

func (c *Check) letStand(ctx context.Context, claim *Claim) error {
	counted := *claim
	counted.Uncounted = false
	if err := c.replace(ctx, claim, &counted); err != nil {
		return err
	}
	c.Note.Draining = false
	return nil
}

func (c *Check) withdraw(ctx context.Context, claim *Claim) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	if err := c.replace(ctx, claim, nil); err != nil {
		c.Note.NextCount = 0
		return err
	}
	c.Note.Draining = false
	return nil
}

func (c *Check) holdBack(claim *Claim, census *Census, crowded *crowding) Outcome {
	c.Note.NextCount = c.Health.Running + census.rest()
	return Outcome{HeldBack, "not drained, because " + crowded.words + ": " + claim.Words}
}

// replace changes our claim on the node; nil stands for none. It looks again first, since a person may have taken the
// node out of service while the pool was counted.
func (c *Check) replace(ctx context.Context, old, wanted *Claim) (err error) {
	if c.same(old, wanted) {
		return nil
	}
	for range writeAttempts {
		var standing Standing
		standing, err = c.Scheduler.Look(ctx)
		switch {
		case err != nil:
			return err
		case standing.HandsOff != "" || !c.same(standing.Claim, old):
			return ErrConflict
		case wanted == nil:
			err = c.Scheduler.Resume(ctx)
		default:
			err = c.Scheduler.Drain(ctx, wanted.Reason(c.Node))
		}
		if !errors.Is(err, ErrConflict) {
			break
		}
	}
	return err
}

func (c *Check) same(a, b *Claim) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Reason(c.Node) == b.Reason(c.Node)
}
