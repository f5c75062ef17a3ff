package life

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

var lives = flag.Int("lives", 400, "how many lives to play; make test-simulation plays thousands")

func TestEveryLifeKeepsThePromises(t *testing.T) {
	tested := map[string]int{}
	failures := 0
	for seed := 0; seed < *lives && failures < 3; seed++ {
		l := Draw(uint64(seed))
		w := &witness{Life: l, tested: tested}
		for moment := range l.Play() {
			if err := w.watch(moment); err != nil {
				t.Errorf("at %s %v\n%s", moment.At, err, l)
				failures++
				break
			}
		}
	}
	t.Log(tested)
	for _, what := range []string{
		"page", "flap", "close", "relapse closes", "restart while open", "reboot while open", "new symptom while open",
		"bad while held", "accepted", "state lost", "warning", "loss in a repair",
	} {
		if tested[what] < *lives/100 && failures == 0 {
			t.Errorf("%q happened only %d times", what, tested[what])
		}
	}
}

// witness knows the truth about a life and what a page shows of it, and nothing of how the exporter decides. Where
// the truth between two judgements cannot be seen, it keeps one bound for what must page and another for what may.
type witness struct {
	Life
	// tested counts the situations that were met.
	tested map[string]int
	// before is the last moment that was judged.
	before sight
	// best is the best condition that the present history has seen the link in. It is empty if it was never up.
	best Link
	// surelyBad and maybeBad are the times that count towards a page.
	surelyBad, maybeBad []span
	// surelyLost and maybeLost are the losses that count as flaps.
	surelyLost []time.Duration
	maybeLost  []loss
	// lastUnsound is the last moment at which the link was not seen sound, and lastDoubt the last at which the exporter
	// may have had any reason to keep an incident open.
	lastUnsound, lastDoubt time.Duration
	// narrowSince is when the bus was last not seen narrow with nothing to speak for it.
	narrowSince time.Duration

	page *page
	// closed is when the last page about each kind of part resolved.
	closed map[bool]time.Duration
}

type sight struct {
	Moment
	bad, hadIncident, warned bool
}

type span struct{ from, to time.Duration }

type loss struct {
	at       time.Duration
	inRepair bool
}

// page is the critical alert that fires.
type page struct {
	incident.Labels
	// leastWait and mostWait bound how long the link must be sound.
	leastWait, mostWait      time.Duration
	accepted, mayHaveFlapped bool
}

// watch checks one moment against the promises.
func (w *witness) watch(moment Moment) error {
	w.noteEvents(moment)
	if moment.Status == nil {
		return nil
	}
	now := sight{Moment: moment, bad: w.isBad(moment)}
	var pages []incident.Labels
	for _, found := range moment.Status.Verdict.Incidents.Incidents {
		now.hadIncident = now.hadIncident || found.Open()
		now.warned = now.warned || found.Open() && found.Kind == problem.PCIeDegraded
		if found.Open() && found.Severity == problem.Critical {
			pages = append(pages, found.Labels)
		}
	}
	w.countLosses(now)
	w.countTime(now)
	var err error
	switch {
	case len(pages) > 1:
		err = fmt.Errorf("one cause has %d pages: %v", len(pages), pages)
	case w.page == nil && len(pages) == 0:
		err = w.staysSilent(now)
	case w.page == nil:
		err = w.opens(now, pages[0])
	case len(pages) == 0:
		err = w.closes(now)
	default:
		err = w.staysOpen(now, pages[0])
	}
	if w.page != nil && w.mayFlap(now.At) {
		w.page.mayHaveFlapped = true
	}
	err = errors.Join(err, w.warns(now))
	w.before = now
	return err
}

func (w *witness) noteEvents(moment Moment) {
	for _, event := range moment.Events {
		switch event {
		case LoseState:
			w.tested["state lost"]++
			*w = witness{Life: w.Life, tested: w.tested, narrowSince: moment.At}
		case Forget:
			w.best = ""
			w.surelyBad = nil
			w.surelyLost = nil
			if w.page != nil {
				w.page.accepted = true
			}
		case Boot:
			w.surelyBad = nil
			w.surelyLost = nil
		}
	}
	if moment.Status == nil && moment.Losses > 0 {
		w.maybeLost = append(w.maybeLost, loss{at: moment.At})
	}
}

// isBad reports whether the link is worse than the history has seen it, and a boot does not explain that.
func (w *witness) isBad(moment Moment) bool {
	if moment.Link == Sound || moment.Link == Slow && w.best == "" {
		w.best = moment.Link
	}
	if moment.Link.Up() {
		return moment.Link != w.best
	}
	return w.best != "" && !moment.Booting
}

func (w *witness) countLosses(now sight) {
	inTheOpen := !now.Booting && !now.Held
	watched := !now.Restarted && w.before.Link.Up() && now.Link != Gone && !w.before.Held && w.best != ""
	for range now.Losses {
		if inTheOpen {
			w.maybeLost = append(w.maybeLost, loss{now.At, w.page != nil && !w.mayFlap(now.At)})
		}
	}
	// Until its host has booted, a shutdown looks like any other loss.
	if slices.Contains(now.Events, Shutdown) && (now.Link != Down || w.mayFlap(now.At) || w.page != nil) {
		w.maybeLost = append(w.maybeLost, loss{at: now.At})
	}
	if now.Losses > 0 && inTheOpen && watched && !w.before.hadIncident && !slices.Contains(now.Events, Forget) {
		w.surelyLost = append(w.surelyLost, now.At)
	}
	if now.Held {
		w.surelyLost = nil
		w.maybeLost = nil
	}
	w.surelyLost = slices.DeleteFunc(w.surelyLost, func(at time.Duration) bool { return now.At-at >= time.Hour })
	if first := slices.IndexFunc(w.maybeLost, func(l loss) bool { return l.inRepair }); first >= 0 && now.Losses > 0 {
		w.tested["loss in a repair"]++
		for i := range w.maybeLost {
			w.maybeLost[i].inRepair = w.maybeLost[i].inRepair && now.At-w.maybeLost[first].at <= 15*w.Confirm/2
		}
	}
}

func (w *witness) mayFlap(now time.Duration) bool {
	count := 0
	for _, lost := range w.maybeLost {
		if !lost.inRepair && now-lost.at <= time.Hour {
			count++
		}
	}
	// A link that has flapped has not calmed down while one more loss would make it three again.
	return count >= 3 || count == 2 && w.page != nil && w.page.mayHaveFlapped
}

func (w *witness) countTime(now sight) {
	since := span{w.before.At, now.At}
	if now.Restarted { // A process that is killed loses up to a minute that it has not stored.
		unstored := func(s span) bool { return w.before.At-s.to <= time.Minute }
		w.surelyBad = slices.DeleteFunc(w.surelyBad, unstored)
	} else if now.bad && w.before.bad && !w.before.Held {
		w.surelyBad = append(w.surelyBad, since)
	}
	if w.before.bad && (now.bad || !now.Restarted) {
		w.maybeBad = append(w.maybeBad, since)
	}
	// The adapter and its port are two parts, and each has its own count.
	if now.Held || now.Link == Gone != (w.before.Link == Gone) {
		w.surelyBad = nil
	}
	if now.Held {
		w.maybeBad = nil
	}
	portLostItsLink := now.Losses > 0 && !now.Restarted && w.before.Link.Up() && w.page != nil && w.page.Port == Port
	if now.bad || !now.Link.Up() && w.best != "" || portLostItsLink {
		w.lastUnsound = now.At
	}
	isEventful := now.Losses > 0 || now.Restarted || now.Held || len(now.Events) > 0
	if now.bad || !now.Link.Up() || isEventful || w.mayFlap(now.At) {
		w.lastDoubt = now.At
	}
}

// inLastTen sums the spans within five waits, which is ten minutes by default.
func (w *witness) inLastTen(spans []span, now time.Duration) (total time.Duration) {
	for _, s := range spans {
		total += max(s.to-max(s.from, now-5*w.Confirm), 0)
	}
	return total
}

// staysSilent checks the first promise: two minutes in any ten page, and so do three losses in an hour.
func (w *witness) staysSilent(now sight) error {
	if now.bad && now.Held {
		w.tested["bad while held"]++
	}
	if bad := w.inLastTen(w.surelyBad, now.At); now.bad && bad >= w.Confirm {
		return fmt.Errorf("nothing pages for a link that was bad for %s", bad)
	}
	if len(w.surelyLost) >= 3 && now.Link.Up() {
		return fmt.Errorf("nothing pages for losses at %v", w.surelyLost)
	}
	return nil
}

// opens checks the third promise, that nothing less than that pages or drains.
func (w *witness) opens(now sight, labels incident.Labels) error {
	w.tested["page"]++
	w.page = &page{Labels: labels, leastWait: w.Confirm, mostWait: w.Confirm}
	if labels.Kind == problem.LinkDown { // The bounces with which a link dies are one loss.
		dying := func(at time.Duration) bool { return now.At-at <= 5*w.Confirm }
		if first := slices.IndexFunc(w.surelyLost, dying); first >= 0 {
			w.surelyLost = slices.Delete(w.surelyLost, first, len(w.surelyLost)-1)
		}
	}
	// A relapse is counted from when its trouble began, which may be a window before it pages.
	if closed, hadOne := w.closed[labels.Port == Port]; hadOne && now.At-closed < 35*w.Confirm {
		w.page.mostWait = 5 * w.Confirm
		if now.At-closed < 30*w.Confirm {
			w.page.leastWait = 5 * w.Confirm
		}
	}
	bad := w.inLastTen(w.maybeBad, now.At)
	switch {
	case now.Held:
		return fmt.Errorf("%s pages during planned work", labels.Kind)
	case labels.Kind == problem.LinkFlapping && w.mayFlap(now.At):
		w.tested["flap"]++
	case labels.Kind == problem.LinkFlapping:
		return fmt.Errorf("it pages for flapping after the losses %v", w.maybeLost)
	case !now.bad || bad < w.Confirm*99/100:
		return fmt.Errorf("%s pages for a link that was bad for %s", labels.Kind, bad)
	}
	return nil
}

// staysOpen checks the second promise, that the alert stays the same, and that a sound link ends it.
func (w *witness) staysOpen(now sight, labels incident.Labels) error {
	w.note("restart while open", now.Restarted)
	w.note("reboot while open", slices.Contains(now.Events, Boot))
	w.note("new symptom while open", now.bad && w.before.bad && now.Link != w.before.Link)
	w.page.accepted = w.page.accepted && !now.bad
	if labels != w.page.Labels {
		return fmt.Errorf("it pages again, with %v after %v", labels, w.page.Labels)
	}
	if sound := now.At - w.lastDoubt; sound >= w.page.mostWait+2*w.Interval {
		return fmt.Errorf("%s still fires for a link that was sound for %s", labels.Kind, sound)
	}
	return nil
}

// closes checks that a page resolves only for a link that was seen as good as before, or was accepted.
func (w *witness) closes(now sight) error {
	ended := w.page
	w.tested["close"]++
	w.note("accepted", ended.accepted)
	w.note("relapse closes", ended.leastWait > w.Confirm)
	if w.closed == nil {
		w.closed = map[bool]time.Duration{}
	}
	w.closed[ended.Port == Port] = now.At
	w.page = nil
	w.surelyBad = nil
	w.maybeBad = nil
	w.maybeLost = slices.DeleteFunc(w.maybeLost, func(l loss) bool { return l.inRepair })
	if sound := now.At - w.lastUnsound; now.bad || !ended.accepted && sound < ended.leastWait {
		return fmt.Errorf("%s resolves for a link that was sound for %s, not %s", ended.Kind, sound, ended.leastWait)
	}
	return nil
}

// warns checks the fourth promise: a warning is told by itself, but not beside a page about its part.
func (w *witness) warns(now sight) error {
	if !now.NarrowBus || now.Link == Gone || now.Restarted || now.Held || w.page != nil {
		w.narrowSince = now.At
	}
	isNew := now.warned && !w.before.warned
	w.note("warning", isNew)
	switch {
	case isNew && (w.page != nil || now.Held):
		return errors.New("a warning opens beside a page, or during planned work")
	case !now.warned && now.At-w.narrowSince >= w.Confirm+2*w.Interval:
		return errors.New("nothing warns of the narrow bus")
	}
	return nil
}

func (w *witness) note(situation string, met bool) {
	if met {
		w.tested[situation]++
	}
}
