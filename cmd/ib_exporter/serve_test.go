package main

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
)

func TestABlockedTaskHidesNoFailure(t *testing.T) {
	fatal := errors.New("address already in use")
	for name, want := range map[string]error{"a task fails": fatal, "a signal arrives": nil} {
		synctest.Test(t, func(t *testing.T) {
			driver := make(chan struct{})
			defer close(driver)
			blocked := func(context.Context) error {
				<-driver
				return nil
			}
			// The signal also arrives after the failure, while the exporter waits for the blocked task.
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			got := runTasks(ctx, log.NewNopLogger(), blocked, func(context.Context) error { return want })
			if !errors.Is(got, want) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		})
	}
}
