package stats

import "iter"

// Groups gathers items under keys, and keeps the order in which the keys first came. The zero value is ready to use.
type Groups[Key comparable, Item any] struct {
	keys  []Key
	items map[Key][]Item
}

// Add appends an item to its key's group.
func (g *Groups[Key, Item]) Add(key Key, item Item) {
	if g.items == nil {
		g.items = map[Key][]Item{}
	}
	if g.items[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.items[key] = append(g.items[key], item)
}

// Keys lists the keys in order.
func (g *Groups[Key, Item]) Keys() []Key { return g.keys }

// Of returns a key's items, or nil.
func (g *Groups[Key, Item]) Of(key Key) []Item { return g.items[key] }

// All yields each key with its items.
func (g *Groups[Key, Item]) All() iter.Seq2[Key, []Item] {
	return func(yield func(Key, []Item) bool) {
		for _, key := range g.keys {
			if !yield(key, g.items[key]) {
				return
			}
		}
	}
}

// GroupBy yields the items of each key, in the order in which the keys first occur.
func GroupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) iter.Seq2[Key, []Item] {
	var groups Groups[Key, Item]
	for _, item := range items {
		groups.Add(keyOf(item), item)
	}
	return groups.All()
}
