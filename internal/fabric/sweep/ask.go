package sweep

import (
	"errors"

	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

const (
	// attempts is how often a query is sent before its node counts as silent.
	attempts = 4
	// maxRoutes bounds the ways that are kept to each switch.
	maxRoutes = attempts
)

// routes are the known ways to a node that forwards queries: a switch, or the
// local adapter. Having several keeps one lossy cable from making all that lies
// behind it look silent.
type routes struct {
	known   []mad.Route
	current int
}

func (r *routes) add(route mad.Route) {
	if len(r.known) == maxRoutes {
		return
	}
	for _, known := range r.known {
		if route.Follows(known) { // It passes through the node that it leads to.
			return
		}
	}
	r.known = append(r.known, route)
}

// avoid moves on to the next route after one has lost a query, unless another query has done so already.
func (r *routes) avoid(route mad.Route) {
	if r.known[r.current] == route {
		r.current = (r.current + 1) % len(r.known)
	}
}

// target is where a query goes: to a node that forwards, or if exit is not 0,
// across the cable at that port of it.
type target struct {
	via  *routes
	exit int
}

// route reports false when the target is too many hops away.
func (t target) route() (mad.Route, bool) {
	route := t.via.known[t.via.current]
	if t.exit == 0 {
		return route, true
	}
	return route.Then(t.exit)
}

// asker repeats the queries that are lost.
type asker struct{ *mad.Pipeline }

// directed calls answer once, with nil when there is no answer.
func (a asker) directed(to target, attribute mad.Attribute, port int, answer func(*mad.Payload)) {
	a.tryDirected(attempts, to, attribute, port, answer)
}

func (a asker) tryDirected(left int, to target, attribute mad.Attribute, port int, answer func(*mad.Payload)) {
	route, ok := to.route()
	if !ok {
		answer(nil)
		return
	}
	used := to.via.known[to.via.current]
	a.Get(mad.Directed(route, attribute, port), func(payload *mad.Payload, err error) {
		if left > 1 && errors.Is(err, mad.ErrSilent) {
			to.via.avoid(used)
			a.tryDirected(left-1, to, attribute, port, answer)
			return
		}
		answer(payload)
	})
}

// routed sends a query by LID, up to left times. It calls answer only if the node answers.
func (a asker) routed(left int, query mad.Query, answer func(*mad.Payload)) {
	a.Get(query, func(payload *mad.Payload, err error) {
		switch {
		case err == nil:
			answer(payload)
		case left > 1 && errors.Is(err, mad.ErrSilent):
			a.routed(left-1, query, answer)
		}
	})
}
