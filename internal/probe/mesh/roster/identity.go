package roster

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// maxGuesses bounds the entries that a node calls to see if it answers itself.
const maxGuesses = 8

// Identity is a node's search for itself in the peer list. Resolving every
// entry would cost each of 10,000 nodes 10,000 lookups. Instead it calls the
// entries that look like its names, and those that callers say they dialed: an
// entry is its own if its own instance answers.
type Identity struct {
	// entry is the node's own entry; empty until found. own has every entry at which the node has answered
	// itself, and guesses are the entries still to be tried.
	entry   string
	own     map[string]bool
	guesses []string
	// unlisted is the entry that callers dial, if the node's own list lacks it.
	unlisted string
	// fallback is the entry made of the node's name and port.
	fallback string
	// names are the node's name and its aliases, in lower case. port is its port, with the colon.
	names []string
	port  string
}

// NewIdentity begins the search for a node with this name and port. aliases are other names and addresses that
// may stand for it. An Identity is not safe for concurrent use.
func NewIdentity(name string, aliases []string, port int) *Identity {
	id := &Identity{
		own:      map[string]bool{},
		fallback: net.JoinHostPort(strings.ToLower(name), strconv.Itoa(port)),
		names:    []string{strings.ToLower(name)},
		port:     ":" + strconv.Itoa(port),
	}
	for _, alias := range aliases {
		id.names = append(id.names, strings.ToLower(alias))
	}
	return id
}

// Entry is the node's own entry in the list, or empty until it is confirmed.
func (id *Identity) Entry() string { return id.entry }

// Announced is the entry that the node gives in its hellos: its own, or else the one that callers dial.
func (id *Identity) Announced() string { return cmp.Or(id.entry, id.unlisted) }

// Guesses are the entries that may yet prove to be this node.
func (id *Identity) Guesses() []string { return slices.Clone(id.guesses) }

// IsSelf reports whether the node has answered itself at an entry.
func (id *Identity) IsSelf(entry string) bool { return id.own[entry] }

// Searching reports whether the answer of another node may rule out a guess.
func (id *Identity) Searching() bool { return len(id.guesses) > 0 }

// Place is the entry by which the node takes its place on the rings and in the
// sorted list.
func (id *Identity) Place() string {
	switch {
	case id.entry != "":
		return id.entry
	case len(id.guesses) > 0:
		return id.guesses[0]
	default:
		return cmp.Or(id.unlisted, id.fallback)
	}
}

// Guess starts the search again in a new list.
func (id *Identity) Guess(roster *Roster) {
	maps.DeleteFunc(id.own, func(entry string, _ bool) bool { return !roster.Contains(entry) })
	if id.own[id.entry] {
		return
	}
	id.entry = ""
	id.guesses = slices.Sorted(maps.Keys(id.own))
	var similar []string
	for _, entry := range roster.entries {
		name, samePort := strings.CutSuffix(entry, id.port)
		name = strings.Trim(name, "[]")
		switch {
		case samePort && slices.Contains(id.names, name):
			id.guesses = append(id.guesses, entry)
		case samePort && id.resembles(name):
			similar = append(similar, entry)
		}
	}
	id.guesses = append(id.guesses, similar...)
	id.guesses = id.guesses[:min(len(id.guesses), maxGuesses)]
}

func (id *Identity) resembles(name string) bool {
	return slices.ContainsFunc(id.names, func(own string) bool { return extends(name, own) || extends(own, name) })
}

// extends reports whether long is short with a suffix, as "gpu01.example.org" and "gpu01-ib" are for "gpu01".
func extends(long, short string) bool {
	rest, found := strings.CutPrefix(long, short)
	return found && rest != "" && (rest[0] == '.' || rest[0] == '-')
}

// HeardDialed adds the entry that a caller dialed to the guesses, if it is in the peer list.
func (id *Identity) HeardDialed(entry string, roster *Roster) {
	if id.entry != "" || entry == "" || slices.Contains(id.guesses, entry) {
		return
	}
	if roster.Contains(entry) {
		id.guesses = append(id.guesses[:min(len(id.guesses), maxGuesses-1)], entry)
	} else {
		id.unlisted = cmp.Or(id.unlisted, entry)
	}
}

// Answered notes whether this very process answered at an entry of the list.
func (id *Identity) Answered(entry string, self bool) {
	switch {
	case !self:
		id.guesses = slices.DeleteFunc(id.guesses, func(guess string) bool { return guess == entry })
	case id.entry == "":
		id.own[entry] = true
		id.entry = entry
		id.guesses = nil
	default:
		id.own[entry] = true
	}
}
