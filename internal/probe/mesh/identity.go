package mesh

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxGuesses bounds the entries that a node calls to see if it answers itself.
const maxGuesses = 8

// identity is a node's search for itself in the peer list. Resolving every
// entry would cost each of 10,000 nodes 10,000 lookups. Instead it calls the
// entries that look like its names, and those that callers say they dialed: an
// entry is its own if its own instance answers.
type identity struct {
	// entry is the node's own entry; empty until found. own has every entry at which the node has answered
	// itself, and guesses are the entries still to be tried.
	entry   string
	own     map[string]bool
	guesses []string
	// unlisted is the entry that callers dial, if the node's own list lacks it.
	unlisted string
	// fallback is the entry made of the node's name and port.
	fallback string
}

// place is the entry by which the node takes its place on the rings and in the
// sorted list.
func (id *identity) place() string {
	switch {
	case id.entry != "":
		return id.entry
	case len(id.guesses) > 0:
		return id.guesses[0]
	default:
		return cmp.Or(id.unlisted, id.fallback)
	}
}

// guess starts the search again in a new list.
func (id *identity) guess(roster *Roster, config *Config) {
	maps.DeleteFunc(id.own, func(entry string, _ bool) bool { return !roster.contains(entry) })
	if id.own[id.entry] {
		return
	}
	id.entry, id.guesses = "", slices.Sorted(maps.Keys(id.own))
	names := []string{strings.ToLower(config.Name)}
	for _, alias := range config.Aliases {
		names = append(names, strings.ToLower(alias))
	}
	port := ":" + strconv.Itoa(config.ListenPort)
	var similar []string
	for _, entry := range roster.entries {
		name, samePort := strings.CutSuffix(entry, port)
		name = strings.Trim(name, "[]")
		switch {
		case samePort && slices.Contains(names, name):
			id.guesses = append(id.guesses, entry)
		case samePort &&
			slices.ContainsFunc(names, func(own string) bool { return extends(name, own) || extends(own, name) }):
			similar = append(similar, entry)
		}
	}
	id.guesses = append(id.guesses, similar...)
	id.guesses = id.guesses[:min(len(id.guesses), maxGuesses)]
}

// extends reports whether long is short with a suffix, as "gpu01.example.org" and "gpu01-ib" are for "gpu01".
func extends(long, short string) bool {
	rest, found := strings.CutPrefix(long, short)
	return found && rest != "" && (rest[0] == '.' || rest[0] == '-')
}

// heardDialed adds the entry that a caller dialed to the guesses, if it is in the peer list.
func (id *identity) heardDialed(entry string, roster *Roster) {
	if id.entry != "" || entry == "" || slices.Contains(id.guesses, entry) {
		return
	}
	if roster.contains(entry) {
		id.guesses = append(id.guesses[:min(len(id.guesses), maxGuesses-1)], entry)
	} else {
		id.unlisted = cmp.Or(id.unlisted, entry)
	}
}

// answered notes whether this very process answered at an entry of the list.
func (id *identity) answered(entry string, self bool) {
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
