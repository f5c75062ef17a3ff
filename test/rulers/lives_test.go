package rulers

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/life"
	"github.com/ib-exporter/ib_exporter/test/harness/rulefile"
)

var lives = flag.Int("lives", 300, "how many lives to play through the rules")

// How long the rules may take, once a scrape has shown them the facts.
const (
	// With the exporter's 2 minutes, a scrape and Alertmanager's group_wait, this makes a slow link's 3.5 minutes.
	slowLinkPageLimit = rulefile.EvaluationInterval
	pageLimit         = 2 * time.Minute
	// These two are for a host that has forgotten its past. The first begins with the boot, and so spans its grace.
	shortfallPageLimit = 15 * time.Minute
	resolveLimit       = 15 * time.Minute
	// flapMemory is how long a new history has to find forgotten flaps and errors again.
	flapMemory = time.Hour
)

// TestEveryLifePagesOnceForEachIncident plays random lives through the exporter's judgement, its collectors and the
// shipped rules, as the hosts of one Prometheus. test/harness/life holds the exporter's incidents to the truth.
func TestEveryLifePagesOnceForEachIncident(t *testing.T) {
	for _, l := range []lateness{{name: "on time"}, {name: "one evaluation late", most: 1}} {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			r := newRuler(t, rulefile.Shipped(t), rulefile.EvaluationInterval)
			l.apply(r, rulefile.EvaluationInterval)
			met := map[string]int{}
			var broken []error
			for _, n := range playFleet(t, r) {
				s := newStory(n, r.firings, time.Duration(deepest*l.most)*rulefile.EvaluationInterval)
				s.count(met)
				if err := s.check(); err != nil {
					broken = append(broken, fmt.Errorf("%w\n%s", err, s))
				}
			}
			if len(broken) > 0 {
				t.Errorf("%d of %d lives break a promise:\n%v", len(broken), *lives, errors.Join(broken...))
			}
			t.Log(met)
			for _, what := range situations {
				if met[what] < *lives/50 {
					t.Errorf("%q happened only %d times", what, met[what])
				}
			}
		})
	}
}

// playFleet runs until the longest life has ended. It checks the text of each page as it begins.
func playFleet(t *testing.T, r *ruler) (targets []*target) {
	for index := range *lives {
		targets = append(targets, newTarget(t, index, r.store))
	}
	living := slices.Clone(targets)
	for now := epoch; len(living) > 0; now = now.Add(tick) {
		living = slices.DeleteFunc(living, func(n *target) bool { return !n.advance(t, now) })
		before := len(r.firings)
		r.evaluate(now)
		for _, f := range r.firings[before:] {
			texts := r.annotations(f, now)
			rest, named := strings.CutPrefix(texts["summary"], life.Node+" ")
			if isPage(f) && (!named || rest == "" || texts["description"] == "") {
				t.Errorf("%s says %q", f.labels, texts)
			}
		}
	}
	return targets
}

func isPage(f *firing) bool { return f.labels.Get("severity") == string(problem.Critical) }

// page is a critical alert, from when it fired until it resolved or the life ended.
type page struct {
	labels            string
	pending, from, to time.Duration
}

// story is one life and its pages.
type story struct {
	*target
	pages []page
	// lag is what the ruler's lateness adds to each limit.
	lag time.Duration
	// troubled says for each moment whether a page is right: the exporter has a critical incident, or has forgotten
	// its past and the link is worse than a person last accepted. forgotten is the second case alone.
	troubled, forgotten []bool
}

func newStory(n *target, firings []*firing, lag time.Duration) *story {
	s := &story{target: n, lag: lag}
	for _, f := range firings {
		isOurs := f.labels.Get("cluster") == n.labels.Get("cluster") && f.labels.Get("instance") == n.labels.Get("instance")
		if isOurs && isPage(f) {
			p := page{f.labels.String(), f.pending.Sub(epoch), f.fired.Sub(epoch), n.Length}
			if !f.resolved.IsZero() {
				p.to = min(p.to, f.resolved.Sub(epoch))
			}
			s.pages = append(s.pages, p)
		}
	}
	worth := map[life.Link]int{life.Gone: 0, life.Down: 1, life.Slow: 2, life.Sound: 3}
	best := life.Sound
	var hasForgotten, accepting bool
	for _, m := range n.moments {
		hasForgotten = hasForgotten || slices.Contains(m.Events, life.LoseState)
		accepting = accepting || slices.Contains(m.Events, life.Forget)
		if m.running && (accepting || worth[m.Link] > worth[best]) {
			best = m.Link
			accepting = false
		}
		short := hasForgotten && worth[m.Link] < worth[best]
		s.forgotten = append(s.forgotten, short && m.critical() == nil)
		s.troubled = append(s.troubled, short || m.critical() != nil)
	}
	return s
}

func (m moment) critical() *incident.Labels {
	for _, open := range m.open {
		if open.Severity == problem.Critical {
			return &open
		}
	}
	return nil
}

// String lists the life, what the exporter made of it, and the pages.
func (s *story) String() string {
	var lines strings.Builder
	fmt.Fprintf(&lines, "%s, diskless: %t, %s", s.labels, s.diskless, s.Life)
	var before string
	for _, m := range s.moments {
		if open := fmt.Sprint(m.open); m.running && open != before {
			fmt.Fprintf(&lines, "from %s the exporter has %s\n", m.At, open)
			before = open
		}
		if m.At%scrapeInterval == s.phase && m.running && m.stored == 0 {
			fmt.Fprintf(&lines, "the scrape at %s fails\n", m.At)
		}
	}
	for _, p := range s.pages {
		fmt.Fprintf(&lines, "%s fires from %s to %s\n", p.labels, p.from, p.to)
	}
	return lines.String()
}

func (s *story) check() error {
	return errors.Join(s.checkEachPage(), s.checkNothingIsMissed(), s.checkPagesEnd())
}

// ever reports whether something held at some moment of a span.
func (s *story) ever(from, to time.Duration, holds func(i int) bool) bool {
	for i := max(int(from/tick), 0); i <= int(to/tick) && i < len(s.moments); i++ {
		if holds(i) {
			return true
		}
	}
	return false
}

// lastScrape is the time of the last moment that had reached the store by some time.
func (s *story) lastScrape(by time.Duration) time.Duration {
	for _, m := range slices.Backward(s.moments) {
		if m.stored != 0 && m.stored <= by {
			return m.At
		}
	}
	return 0
}

func (s *story) firesAt(at time.Duration) bool {
	return slices.ContainsFunc(s.pages, func(p page) bool { return p.from <= at && at < p.to })
}

// checkEachPage wants a cause for each page, and a repair before it resolves. An alert whose labels change is one
// that resolves and another that fires, so this finds those too.
func (s *story) checkEachPage() error {
	for i, p := range s.pages {
		cause := s.lastScrape(p.pending-s.lag) - pageLimit
		isTroubled := func(i int) bool { return s.troubled[i] }
		isRepaired := func(i int) bool { return s.moments[i].running && !s.troubled[i] }
		switch {
		case i > 0 && p.from < s.pages[i-1].to:
			return fmt.Errorf("doubled: a second page fires at %s", p.from)
		case !s.ever(cause, p.from, isTroubled):
			return fmt.Errorf("false: a page fires at %s", p.from)
		case p.to < s.Length && !s.ever(s.lastScrape(p.pending-s.lag), p.to, isRepaired):
			return fmt.Errorf("resolved early: at %s", p.to)
		}
	}
	return nil
}

// lasting calls check for each scrape that ends a run of scrapes in which something held, with the length of that run.
func (s *story) lasting(holds func(i int) bool, check func(m moment, length time.Duration) error) error {
	var since time.Duration
	for i, m := range s.moments {
		switch {
		case !holds(i) && m.running:
			since = 0
		case m.stored != 0 && since == 0:
			since = m.stored
		case m.stored != 0:
			if err := check(m, m.At-since); err != nil {
				return err
			}
		}
	}
	return nil
}

// unbroken reports whether every scrape of a span succeeded.
func (s *story) unbroken(from, to time.Duration) bool {
	return !s.ever(from, to, func(i int) bool { return s.moments[i].At%scrapeInterval == s.phase && s.moments[i].stored == 0 })
}

func (s *story) checkNothingIsMissed() error {
	isOpen := func(i int) bool { return s.moments[i].critical() != nil }
	reported := s.lasting(isOpen, func(m moment, length time.Duration) error {
		limit := pageLimit + s.lag
		if m.critical().Kind == problem.LinkDegraded {
			limit = slowLinkPageLimit + s.lag
		}
		if length >= limit && !s.firesAt(m.At) {
			return fmt.Errorf("missed: nothing fires at %s, %s after a scrape showed %s", m.At, length, m.critical().Kind)
		}
		return nil
	})
	isShort := func(i int) bool { return s.forgotten[i] && !s.moments[i].Held }
	remembered := s.lasting(isShort, func(m moment, length time.Duration) error {
		limit := shortfallPageLimit + s.lag
		steady := !s.ever(m.At-limit, m.At, func(i int) bool { return s.moments[i].Link != m.Link })
		if length >= limit && steady && s.unbroken(m.At-limit, m.At) && !s.firesAt(m.At) {
			return fmt.Errorf("missed: nothing fires at %s for what the host has forgotten", m.At)
		}
		return nil
	})
	return errors.Join(reported, remembered)
}

func (s *story) checkPagesEnd() error {
	isFine := func(i int) bool { return !s.troubled[i] }
	return s.lasting(isFine, func(m moment, length time.Duration) error {
		limit := resolveLimit + s.lag
		if m.historyAge < flapMemory+limit && s.awaitsFlaps(m.At) {
			return nil
		}
		if length >= limit && s.unbroken(m.At-limit, m.At) && s.firesAt(m.At) {
			return fmt.Errorf("stuck: a page still fires at %s, %s after the repair", m.At, length)
		}
		return nil
	})
}

// awaitsFlaps reports whether a page for flaps or errors fires that began before the host last lost its history.
func (s *story) awaitsFlaps(at time.Duration) bool {
	born := at - s.moments[at/tick].historyAge
	return slices.ContainsFunc(s.pages, func(p page) bool {
		isSlowToShow := strings.Contains(p.labels, `"IBLinkFlapping"`) || strings.Contains(p.labels, `"IBLinkErrors"`)
		return isSlowToShow && p.pending < born+s.lag && at < p.to
	})
}

var situations = []string{"a page", "a failed scrape", "a stopped exporter", "lost state", "a forgotten fault"}

// count adds the situations that some page has lasted through.
func (s *story) count(met map[string]int) {
	for _, p := range s.pages {
		for i, holds := range []func(i int) bool{
			func(int) bool { return true },
			func(i int) bool { return s.moments[i].running && !s.unbroken(s.moments[i].At, s.moments[i].At) },
			func(i int) bool { return !s.moments[i].running },
			func(i int) bool { return slices.Contains(s.moments[i].Events, life.LoseState) },
			func(i int) bool { return s.forgotten[i] },
		} {
			if s.ever(p.from, p.to, holds) {
				met[situations[i]]++
			}
		}
	}
}
