package mesh

import (
	"cmp"
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/go-kit/log/level"
)

// maxGuesses bounds the entries that a node calls to see if it answers itself.
const maxGuesses = 8

// identity is a node's search for itself in the peer list. Resolving every
// entry would cost each of 10,000 nodes 10,000 lookups. Instead it calls the
// entries that look like its names, and those that callers say they dialed: an
// entry is its own if its own instance answers.
type identity struct {
	// entry is the one of own by which it takes its place; empty until found.
	entry   string
	own     map[string]bool
	guesses []string
	// unlisted is what callers dial when its own list leaves it out.
	unlisted string
}

// place is the entry by which the node takes its place on the rings and in the
// sorted list.
func (n *Node) place() string {
	switch id := &n.identity; {
	case id.entry != "":
		return id.entry
	case len(id.guesses) > 0:
		return id.guesses[0]
	default:
		return cmp.Or(id.unlisted, net.JoinHostPort(strings.ToLower(n.config.Name), strconv.Itoa(n.config.ListenPort)))
	}
}

// guessSelf starts the search again in a new list.
func (n *Node) guessSelf() {
	id := &n.identity
	maps.DeleteFunc(id.own, func(entry string, _ bool) bool { return !n.roster.contains(entry) })
	if id.own[id.entry] {
		return
	}
	id.entry, id.guesses = "", slices.Sorted(maps.Keys(id.own))
	names := []string{strings.ToLower(n.config.Name)}
	for _, alias := range n.config.Aliases {
		names = append(names, strings.ToLower(alias))
	}
	port := ":" + strconv.Itoa(n.config.ListenPort)
	var similar []string
	for _, entry := range n.roster.entries {
		name, samePort := strings.CutSuffix(entry, port)
		name = strings.Trim(name, "[]")
		switch {
		case samePort && slices.Contains(names, name):
			id.guesses = append(id.guesses, entry)
		case samePort && slices.ContainsFunc(names, func(own string) bool { return extends(name, own) || extends(own, name) }):
			similar = append(similar, entry)
		}
	}
	id.guesses = append(id.guesses, similar...)
	id.guesses = id.guesses[:min(len(id.guesses), maxGuesses)]
}

// extends reports whether long is like "gpu01.example.org" or "gpu01-ib" to
// short's "gpu01".
func extends(long, short string) bool {
	rest, found := strings.CutPrefix(long, short)
	return found && rest != "" && (rest[0] == '.' || rest[0] == '-')
}

// heardDialed takes a caller's word for this node's name as one more guess. It
// never leads to a call outside the list.
func (n *Node) heardDialed(entry string) {
	id := &n.identity
	if id.entry != "" || entry == "" || slices.Contains(id.guesses, entry) {
		return
	}
	defer n.reviewIfMoved(n.place())
	if n.roster.contains(entry) {
		id.guesses = append(id.guesses[:min(len(id.guesses), maxGuesses-1)], entry)
	} else {
		id.unlisted = cmp.Or(id.unlisted, entry)
	}
}

// findSelf calls the guesses until one proves right.
func (n *Node) findSelf(ctx context.Context) {
	id := &n.identity
	for _, guess := range slices.Clone(id.guesses) {
		if id.entry != "" || n.outages.holds(guess, n.now()) != nil {
			continue
		}
		if _, err := n.greet(ctx, guess, n.introduce(guess, "")); err == nil {
			before := n.place()
			id.guesses = slices.DeleteFunc(id.guesses, func(other string) bool { return other == guess })
			n.reviewIfMoved(before)
		}
	}
}

// foundSelf notes that this very process answered at an entry.
func (n *Node) foundSelf(entry string) {
	id := &n.identity
	if !n.roster.contains(entry) {
		return
	}
	id.own[entry] = true
	if id.entry == "" {
		defer n.reviewIfMoved(n.place())
		id.entry, id.guesses = entry, nil
		_ = level.Debug(n.config.Logger).Log("msg", "Found this node in the peer list", "entry", entry)
	}
}

func (n *Node) reviewIfMoved(before string) {
	if n.place() != before {
		n.reviewAll()
	}
}
