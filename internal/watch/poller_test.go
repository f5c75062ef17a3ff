package watch

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// training numbers the periods in which a link is up. It is 0 while the link is down.
type training int

func (t training) Askable() bool { return t > 0 }

// polledPort is one port whose state is the training that last answered.
type polledPort struct {
	*Poller[string, training, training]
	mutex sync.Mutex
	// asked has the second at which each query began.
	asked []int
}

// polling runs a test against a port whose queries take so long, and have this outcome.
func polling(t *testing.T, takes time.Duration, outcome Outcome, test func(*testing.T, *polledPort)) {
	synctest.Test(t, func(t *testing.T) {
		port := &polledPort{}
		start := time.Now()
		port.Poller = NewPoller[string](Job[training, training]{
			Interval: time.Minute, FirstRest: 20 * time.Second, LeastPause: 10 * time.Second,
			Restart: func(training, bool) training { return 0 },
			Ask: func(_ context.Context, target, _ training) (training, Outcome) {
				port.mutex.Lock()
				port.asked = append(port.asked, int(time.Since(start).Seconds()))
				port.mutex.Unlock()
				time.Sleep(takes)
				return target, outcome
			},
		})
		go port.Run(t.Context()) //nolint:errcheck // It is always nil.
		t.Cleanup(func() { time.Sleep(takes) })
		test(t, port)
	})
}

// hold keeps the link in one training for so many seconds, and returns the port's state after that.
func (p *polledPort) hold(link training, seconds int) training {
	p.Follow(map[string]training{"port": link})
	time.Sleep(time.Duration(seconds) * time.Second)
	synctest.Wait()
	return p.Follow(map[string]training{"port": link})["port"].State
}

func (p *polledPort) expectAsked(t *testing.T, want ...int) {
	t.Helper()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !slices.Equal(p.asked, want) {
		t.Errorf("asked at %v, want %v", p.asked, want)
	}
}

func TestAChangedLinkIsAskedSoonAndADownOneNever(t *testing.T) {
	polling(t, 0, Answered, func(t *testing.T, port *polledPort) {
		port.hold(1, 63)
		port.hold(2, 30)
		port.hold(0, 200)
		port.hold(3, 1)
		port.expectAsked(t, 0, 60, 70, 293)
	})
}

func TestOnlyAShortBackOffEndsWithAChangeOfTheLink(t *testing.T) {
	polling(t, 0, Failed, func(t *testing.T, port *polledPort) {
		port.hold(1, 75)
		port.hold(2, 10)
		port.hold(3, 6000)
		port.expectAsked(t, 0, 20, 60, 75, 235, 555, 1195, 2475, 4275, 6075)
	})
}

func TestAnUnreadyPortIsAskedAtTheInterval(t *testing.T) {
	polling(t, 0, Unready, func(t *testing.T, port *polledPort) {
		port.hold(1, 200)
		port.expectAsked(t, 0, 60, 120, 180)
	})
}

func TestALateAnswerIsDropped(t *testing.T) {
	polling(t, 30*time.Second, Answered, func(t *testing.T, port *polledPort) {
		port.hold(1, 5)
		if state := port.hold(2, 30); state != 0 {
			t.Errorf("the answer of training %d is in force", state)
		}
		if state := port.hold(2, 30); state != 2 {
			t.Errorf("got the answer of training %d", state)
		}
		port.expectAsked(t, 0, 30)
	})
}

func TestAPortThatHasGoneIsNotAsked(t *testing.T) {
	polling(t, 0, Answered, func(t *testing.T, port *polledPort) {
		port.hold(1, 5)
		port.Follow(nil)
		time.Sleep(5 * time.Minute)
		if state := port.Follow(map[string]training{"port": 1})["port"].State; state != 0 {
			t.Error("its old answer came back with it")
		}
		synctest.Wait()
		port.expectAsked(t, 0, 305)
	})
}
