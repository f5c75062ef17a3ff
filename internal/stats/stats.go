// Package stats groups, counts and ranks values.
package stats

import (
	"cmp"
)

// Commonest gives the value that occurs most often, and of several such the greatest.
// second is how often the next one occurs.
func Commonest[T cmp.Ordered](counts map[T]int) (value T, count, second int) {
	for candidate, n := range counts {
		if n > count || n == count && candidate > value {
			value, count, n = candidate, n, count
		}
		second = max(second, n)
	}
	return value, count, second
}

// CountBy counts the items of each value.
func CountBy[Item any, T comparable](items []Item, valueOf func(Item) T) map[T]int {
	counts := map[T]int{}
	for _, item := range items {
		counts[valueOf(item)]++
	}
	return counts
}

// DisjointSets tells which things are connected, directly or through others.
type DisjointSets[T comparable] map[T]T

// Root is the same for all that are connected.
func (s DisjointSets[T]) Root(item T) T {
	for {
		parent, joined := s[item]
		if !joined {
			return item
		}
		if grandparent, further := s[parent]; further {
			s[item] = grandparent
		}
		item = s[item]
	}
}

// Join connects two things.
func (s DisjointSets[T]) Join(a, b T) {
	a = s.Root(a)
	b = s.Root(b)
	if a != b {
		s[a] = b
	}
}
