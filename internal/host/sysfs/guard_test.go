package sysfs

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// onGPUNode runs a test in virtual time.
func onGPUNode(t *testing.T, test func(*testing.T, *spy, *Reader)) {
	fixture := harness.Fixture(t, "gpu-node")
	synctest.Test(t, func(t *testing.T) {
		files, reader := spyOn(t, fixture)
		test(t, files, reader)
	})
}

func TestStuckDeviceDelaysOneReadingAndRecoversByItself(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		read(t, reader)
		release := make(chan struct{})
		files.holdUntil("mlx5_4/ports/1/counters/symbol_error", release)
		devices, took := read(t, reader)
		if stuck := devices["mlx5_4"]; took != Patience || stuck.Responsive || stuck.BoardID == "" || stuck.Ports[0].State.OK {
			t.Errorf("after %s the stuck device is %+v; want its identity and no readings", took, stuck)
		}
		synctest.Wait()
		goroutines := runtime.NumGoroutine()
		for range 50 {
			if devices, took = read(t, reader); took != 0 || devices["mlx5_4"].Responsive || !devices["mlx5_5"].Responsive {
				t.Fatalf("a later reading took %s, or is wrong about who answers", took)
			}
		}
		// The count includes goroutines that are just exiting. A leak would add 50.
		if synctest.Wait(); runtime.NumGoroutine() > goroutines+20 {
			t.Errorf("goroutines grew from %d to %d", goroutines, runtime.NumGoroutine())
		}
		if reads := files.readsOf("mlx5_4", "ports/1/state"); reads != 2 {
			t.Errorf("the stuck device was read %d times, want no read after the one that stuck", reads)
		}
		close(release)
		synctest.Wait()
		if devices, _ = read(t, reader); !devices["mlx5_4"].Responsive {
			t.Error("the device did not recover")
		}
	})
}

func TestDeviceThatAnswersLateEveryTimeIsNotWaitedForAgain(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		files.setHold(func(name string) {
			if name == classPath+"/mlx5_0/ports/1/state" {
				time.Sleep(time.Minute)
			}
		})
		read(t, reader)
		for range 5 {
			time.Sleep(3 * time.Minute)
			if devices, took := read(t, reader); took != 0 || devices["mlx5_0"].Responsive {
				t.Fatalf("waited %s for a device that is always late", took)
			}
		}
		time.Sleep(3 * time.Minute)
	})
}

func TestDeadlineShortensTheWaitButCancellingBlamesNobody(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		release := make(chan struct{})
		defer close(release)
		files.holdUntil("mlx5_0/ports/1/state", release)
		cancelled, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		if _, err := reader.Read(cancelled, Everything); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled reading gave %v", err)
		}
		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		started := time.Now()
		if _, err := reader.Read(hurried, Everything); err != nil || time.Since(started) != time.Second {
			t.Errorf("waited %s, %v; want the deadline's second", time.Since(started), err)
		}
	})
}

func TestDevicesAreReadInParallelAndConcurrentReadingsShareReads(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		read(t, reader)
		files.setHold(func(string) { time.Sleep(time.Millisecond) })
		if _, took := read(t, reader); took > 80*time.Millisecond {
			t.Errorf("ten devices of about 65 files took %s at 1 ms a read", took)
		}
		before := files.readsOf("mlx5_0", "ports/1/state")
		var scrapers sync.WaitGroup
		for i := range 40 {
			scrapers.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				asked := time.Now()
				if devices, _ := read(t, reader); devices["mlx5_0"].ReadAt.Before(asked) {
					t.Error("got values from before the call")
				}
			})
		}
		scrapers.Wait()
		if reads := files.readsOf("mlx5_0", "ports/1/state") - before; reads != 2 {
			t.Errorf("40 concurrent readings read the state %d times, want 2", reads)
		}
	})
}

// slowDown makes each reading of mlx5_0 take so long.
func slowDown(files *spy, each time.Duration) {
	files.setHold(func(name string) {
		if name == classPath+"/mlx5_0/ports/1/state" {
			time.Sleep(each)
		}
	})
}

func TestCallersInAHurryChangeNothingForOthers(t *testing.T) {
	for _, each := range []time.Duration{5 * time.Millisecond, time.Second, Patience * 9 / 10} {
		for _, deadline := range []time.Duration{each / 5, each * 9 / 10} {
			onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
				slowDown(files, each)
				var callers sync.WaitGroup
				callers.Go(func() {
					for range 30 {
						hurried, cancel := context.WithTimeout(t.Context(), deadline)
						reading, err := reader.Read(hurried, Everything)
						cancel()
						if err != nil || !reading.Hurried || reading.Trouble == "" || !reading.Devices[1].Responsive {
							t.Errorf("a caller who waits %s of %s got %v, %+v", deadline, each, err, reading)
						}
					}
				})
				for _, scope := range []Scope{Links, Links | Errors, Everything, Links | Errors} {
					time.Sleep(each * 11 / 10)
					reading, err := reader.Read(t.Context(), scope)
					if err != nil || reading.Trouble != "" || !reading.Devices[0].Responsive {
						t.Errorf("beside callers who wait %s of %s, scope %b got no answer: %v", deadline, each, scope, err)
					}
				}
				callers.Wait()
				time.Sleep(time.Minute)
			})
		}
	}
}

func TestQueueingBehindAnotherReadingDoesNotMakeADeviceStuck(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		slowDown(files, Patience*3/4)
		var scrapers sync.WaitGroup
		for i := range 10 {
			scrapers.Go(func() {
				time.Sleep(time.Duration(i) * 700 * time.Millisecond)
				if devices, took := read(t, reader); !devices["mlx5_0"].Ports[0].Active() {
					t.Errorf("caller %d got no state after %s", i, took)
				}
			})
		}
		scrapers.Wait()
		time.Sleep(time.Minute)
	})
}

func TestFunctionWhoseEveryFileHangsHoldsUpOnlyItsDevice(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		release := make(chan struct{})
		defer close(release)
		files.holdUntil("0000:29:00.0", release)
		devices, took := read(t, reader)
		if stuck := devices["mlx5_1"]; took != Patience || stuck.Responsive || stuck.PCIAddress != "0000:29:00.0" || !devices["mlx5_0"].Responsive {
			t.Errorf("after %s the stuck device is %+v", took, stuck)
		}
	})
}

func TestWaitingBehindAReadOfOtherFilesDoesNotMakeADeviceStuck(t *testing.T) {
	onGPUNode(t, func(t *testing.T, files *spy, reader *Reader) {
		slowDown(files, Patience*3/4)
		var callers sync.WaitGroup
		callers.Go(func() { _, _ = reader.Read(t.Context(), Links) })
		time.Sleep(time.Millisecond)
		reading, err := reader.Read(t.Context(), Everything)
		if err != nil || reading.Trouble == "" {
			t.Errorf("got %v, and no trouble of the exporter's own", err)
		}
		if devices, _ := read(t, reader); !devices["mlx5_0"].Responsive {
			t.Error("the next caller got no answer")
		}
		callers.Wait()
		time.Sleep(time.Minute)
	})
}
