// Package worker runs a command in a second copy of the process.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const (
	// workerVariable is set in a worker alone, to the descriptor for its outcome.
	workerVariable = "IB_EXPORTER_WORKER_FD"
	// reapPatience is far more than a worker needs to exit, unless it is stuck.
	reapPatience = 500 * time.Millisecond
	// interruptPatience is how long a worker may take to clean up after a signal.
	interruptPatience = 3 * time.Second
	// longestRun is far more than any command needs.
	longestRun = 10 * time.Minute
)

// workerOutcome is what a command's run returned.
type workerOutcome struct {
	Code  int
	Error string
}

// Run does work in a second copy of this process, started with the same arguments. A process cannot exit while one
// of its threads sleeps in a driver, so whoever ran the command would otherwise wait for a stuck device long after
// the verdict on it was printed. If stdout is not the process's own, Run does the work in this process.
func Run(ctx context.Context, stdout io.Writer, work func() (int, error)) (int, error) {
	if stdout != os.Stdout { // Called as a function: os.Args are not this command's.
		return work()
	}
	if fd, err := strconv.Atoi(os.Getenv(workerVariable)); err == nil {
		actAsWorker(os.NewFile(uintptr(fd), "outcome"), work)
	}
	worker, outcomes, err := startWorker(ctx)
	if err != nil {
		return 0, fmt.Errorf("start a worker process: %w", err)
	}
	defer outcomes.Close()
	exited := make(chan struct{})
	go func() {
		_ = worker.Wait()
		close(exited)
	}()
	// Without a deadline, a worker that is stuck in a driver would be awaited for ever.
	_ = outcomes.SetReadDeadline(time.Now().Add(longestRun))
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(interruptPatience, func() { _ = outcomes.SetReadDeadline(time.Now()) })
	})()
	var outcome workerOutcome
	if err := json.NewDecoder(outcomes).Decode(&outcome); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = worker.Process.Kill()
		outcome.Error = fmt.Sprintf("gave up after %s: a device may be stuck in its driver", longestRun)
	} else if err != nil {
		outcome.Error = "the worker process ended without a result"
	}
	select {
	case <-exited:
	case <-time.After(reapPatience):
	}
	switch {
	case outcome.Error == "":
		return outcome.Code, nil
	case ctx.Err() != nil:
		return 0, ctx.Err()
	default:
		return 0, errors.New(outcome.Error)
	}
}

// Running reports whether this process is a worker, whose parent has done all that comes before Run.
func Running() bool { return os.Getenv(workerVariable) != "" }

// actAsWorker never returns. It closes the caller's pipes itself, since a stuck
// thread would keep them open.
func actAsWorker(outcomes *os.File, work func() (int, error)) {
	code, err := work()
	outcome := workerOutcome{Code: code}
	if err != nil {
		outcome.Error = err.Error()
	}
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		_ = stream.Close()
	}
	_ = json.NewEncoder(outcomes).Encode(outcome) // This fails only if the parent is gone.
	os.Exit(0)
}

// startWorker lets the pipe be inherited under its own number: ExtraFiles would
// take descriptor 3, which the caller may have named as /dev/fd/3.
func startWorker(ctx context.Context) (worker *exec.Cmd, outcomes *os.File, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		return nil, nil, err
	}
	defer syscall.Close(ends[1])
	syscall.CloseOnExec(ends[0])
	_ = syscall.SetNonblock(ends[0], true) // The read deadline needs a non-blocking pipe.
	outcomes = os.NewFile(uintptr(ends[0]), "outcome")
	worker = exec.CommandContext(ctx, program)
	worker.Args = os.Args
	worker.Env = append(os.Environ(), fmt.Sprintf("%s=%d", workerVariable, ends[1]))
	worker.Stdin = os.Stdin
	worker.Stdout = os.Stdout
	worker.Stderr = os.Stderr
	worker.Cancel = func() error { return worker.Process.Signal(syscall.SIGTERM) }
	if err := worker.Start(); err != nil {
		return nil, nil, errors.Join(err, outcomes.Close())
	}
	return worker, outcomes, nil
}
