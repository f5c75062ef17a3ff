package survey

import (
	"context"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// addressBook says by which name one peer list knows each member. An element is an index into the member's aliases
// plus 1, or 0 if the list lacks the member. Members with the same peer list share one book.
type addressBook []uint8

// names returns the entries that a peer list may have for a member: the one that
// the member reports, then the one that the command was given.
func (m *member) names() []string {
	own, err := hostlist.ParseHosts(peer.DefaultPort, m.Entry)
	wellFormed := err == nil && slices.Equal(own, []string{m.Entry})
	if !wellFormed || m.Entry == m.address {
		return []string{m.address}
	}
	return []string{m.Entry, m.address}
}

// readAddressBooks reads each distinct peer list once, from the first of its holders that answers.
func (r *run) readAddressBooks(ctx context.Context) {
	var names []string
	var holders [][]*member
	lists := map[string]int{}
	for i := range r.members {
		m := &r.members[i]
		if len(m.ports) == 0 {
			continue
		}
		m.aliases = m.names()
		names = append(names, m.aliases...)
		if m.List == "" {
			continue
		}
		if _, known := lists[m.List]; !known {
			lists[m.List] = len(holders)
			holders = append(holders, nil)
		}
		holders[lists[m.List]] = append(holders[lists[m.List]], m)
	}
	const mostAsked = 3
	each(len(holders), func(list int) {
		var book addressBook
		for _, m := range holders[list][:min(len(holders[list]), mostAsked)] {
			if book == nil {
				book = r.readAddressBook(ctx, m, names)
			}
		}
		for _, m := range holders[list] {
			m.book = book
		}
	})
}

// readAddressBook asks a member which of the names its peer list has. The names are the aliases
// of all members, in order. It returns nil if the member does not answer.
func (r *run) readAddressBook(ctx context.Context, holder *member, names []string) addressBook {
	var listed []bool
	for batch := range slices.Chunk(names, peer.MaxIntroduced) {
		answer, err := r.inventory(ctx, holder.address, peer.Question{Entries: batch})
		if err != nil || len(answer.Listed) != len(batch) {
			return nil
		}
		listed = append(listed, answer.Listed...)
	}
	book := make(addressBook, len(r.members))
	for i := range r.members {
		count := len(r.members[i].aliases)
		book[i] = uint8(slices.Index(listed[:count], true) + 1)
		listed = listed[count:]
	}
	return book
}

// entryFor is the entry by which one port's exporter can call another port, or empty.
func (r *run) entryFor(caller, called int) string {
	from := &r.rack.Ports[caller]
	to := &r.rack.Ports[called]
	book := r.members[from.Host].book
	if book == nil || book[to.Host] == 0 || to.CallsOnly || from.Host == to.Host {
		return ""
	}
	return r.members[to.Host].aliases[book[to.Host]-1]
}

func (r *run) canPair(a, b int) bool { return r.entryFor(a, b) != "" || r.entryFor(b, a) != "" }
