package meshsim

import (
	"container/heap"
	"context"
	"iter"
	"time"
)

// clock is virtual time. Tasks are coroutines of which one runs at a time, in
// the order of their wake-ups, so a seed always gives the same run.
type clock struct {
	elapsed time.Duration
	now     time.Time
	asleep  sleepers
	running *task
}

var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

type task struct {
	resume func() (time.Duration, bool)
	pause  func(time.Duration) bool
}

// Now implements gate.Clock.
func (c *clock) Now() time.Time { return c.now }

// Sleep implements gate.Clock, for tasks only.
func (c *clock) Sleep(ctx context.Context, d time.Duration) {
	if ctx.Err() == nil {
		c.running.pause(d)
	}
}

// start runs a task after a delay.
func (c *clock) start(delay time.Duration, run func()) {
	t := &task{}
	t.resume, _ = iter.Pull(func(pause func(time.Duration) bool) {
		t.pause = pause
		run()
	})
	heap.Push(&c.asleep, sleeper{c.elapsed + delay, t})
}

// advance runs all that is due within d.
func (c *clock) advance(d time.Duration) {
	end := c.elapsed + d
	for len(c.asleep) > 0 && c.asleep[0].wake <= end {
		// What the task starts wakes no earlier than itself, so it stays on top.
		c.set(c.asleep[0].wake)
		c.running = c.asleep[0].task
		if pause, alive := c.running.resume(); alive {
			c.asleep[0].wake += pause
			heap.Fix(&c.asleep, 0)
		} else {
			heap.Pop(&c.asleep)
		}
	}
	c.set(end)
}

func (c *clock) set(elapsed time.Duration) { c.elapsed, c.now = elapsed, epoch.Add(elapsed) }

type sleeper struct {
	wake time.Duration
	task *task
}

// sleepers implements heap.Interface.
type sleepers []sleeper

func (s sleepers) Len() int           { return len(s) }
func (s sleepers) Less(i, j int) bool { return s[i].wake < s[j].wake }
func (s sleepers) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sleepers) Push(x any)        { *s = append(*s, x.(sleeper)) }

func (s *sleepers) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
