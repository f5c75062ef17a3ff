package harness

import (
	"bytes"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a program that runs until its test ends.
type Process struct {
	Command *exec.Cmd
	// Address is where an exporter serves its metrics.
	Address string
	exited  chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// StartCommand starts a program. Its output is logged if the test fails.
func StartCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	process := &Process{Command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = process, process, time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = command.Wait()
		close(process.exited)
	}()
	t.Cleanup(func() {
		process.Stop(syscall.SIGKILL)
		if output := process.Output(); t.Failed() {
			t.Logf("%s said:\n%s", command, output[max(0, len(output)-8000):])
		}
	})
	return process
}

// Start runs the exporter and waits until it is ready. Unless args say
// otherwise, it has a loopback port and a state file of its own, and no boot grace.
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	return StartExporter(t, exec.Command(Binary(t), args...))
}

// StartExporter is Start for a command that ends with the exporter and its flags.
func StartExporter(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	address := flagValue(command, "--web.listen-address=", FreeAddress(t))
	flagValue(command, "--state.file=", filepath.Join(t.TempDir(), "state.json"))
	flagValue(command, "--health.boot-grace=", "0")
	process := StartCommand(t, command)
	process.Address = address
	process.AwaitHTTP(t, "/-/ready")
	return process
}

// flagValue returns a flag's value, after adding the flag if it is absent.
func flagValue(command *exec.Cmd, prefix, fallback string) string {
	if i := slices.IndexFunc(command.Args, func(arg string) bool { return strings.HasPrefix(arg, prefix) }); i >= 0 {
		return strings.TrimPrefix(command.Args[i], prefix)
	}
	command.Args = append(command.Args, prefix+fallback)
	return fallback
}

// AwaitHTTP waits until the process answers at Address with anything but 503,
// which includes the refusals of TLS and basic authentication.
func (p *Process) AwaitHTTP(t testing.TB, path string) {
	t.Helper()
	Eventually(t, time.Minute, func() error {
		select {
		case <-p.exited:
			t.Fatalf("%s exited: %s", p.Command, p.Command.ProcessState)
		default:
		}
		response, err := http.Get(p.URL(path))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusServiceUnavailable {
			return errors.New(response.Status)
		}
		return nil
	})
}

// URL is the address of one of the process's routes.
func (p *Process) URL(path string) string { return "http://" + p.Address + path }

// Stop sends a signal, waits for the exit and returns its code: -1 after a kill.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.Command.Process.Signal(signal)
	<-p.exited
	return p.Command.ProcessState.ExitCode()
}

// Write collects the process's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output is what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Eventually calls check until it returns nil, and fails with its last error at the limit.
func Eventually(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", limit, err)
		}
		time.Sleep(pause)
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
