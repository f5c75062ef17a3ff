package sysfs

import (
	"sync/atomic"
	"time"
)

// backgroundValue is a value that costs many firmware commands and is never urgent. A scrape waits only for its
// first reading. Later readings run in the background, once a minute.
type backgroundValue[T any] struct {
	value   atomic.Pointer[T]
	started time.Time
	busy    atomic.Bool
}

// get gives the latest value, or the zero value once a reading is stuck. read must use only the source that it is
// given.
func (a *backgroundValue[T]) get(files *source, now time.Time, read func(*source) T) (value T) {
	switch age := now.Sub(a.started); {
	case a.started.IsZero():
		a.started = now
		a.value.Store(new(read(files)))
	case age < slowInterval:
	case a.busy.Swap(true):
		return value
	default:
		a.started = now
		own := newSource(files.tree.(watchedTree).Tree) // A source is for one goroutine.
		go func() {
			defer a.busy.Store(false)
			a.value.Store(new(read(own)))
		}()
	}
	return *a.value.Load()
}
