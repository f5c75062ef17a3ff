package socket

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// upkeepInterval is how often to try again for a socket that cannot be made, and to see that it is still there.
const upkeepInterval = 10 * time.Second

// Server is the exporter's end.
type Server struct {
	// Path is empty for an exporter that must drain nothing.
	Path    string
	Ports   []string
	Monitor *monitor.Monitor
	Store   *state.Store
	Confirm time.Duration
	Logger  log.Logger

	started time.Time
	note    drain.Note
}

// ServeHTTP gives the socket's path, for a drain that was told the exporter's port and not its state file.
func (s *Server) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if s.Path == "" {
		http.Error(w, "This exporter replays a snapshot, or has no state file", http.StatusNotFound)
		return
	}
	path, _ := filepath.Abs(s.Path) // With an error, drain finds nothing there.
	_, _ = io.WriteString(w, path)
}

// Run serves until ctx ends. No trouble with the socket stops the exporter.
func (s *Server) Run(ctx context.Context) error {
	s.started = time.Now()
	for warned := false; s.Path != "" && ctx.Err() == nil; {
		err := s.serve(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if !warned {
			_ = level.Warn(s.Logger).Log("msg", "Cannot offer the socket that drain needs", "path", s.Path, "err", err)
		}
		warned = true
		select {
		case <-time.After(upkeepInterval):
		case <-ctx.Done():
		}
	}
	return nil
}

// serve makes the socket, and answers on it. It returns nil if someone has removed or replaced it.
func (s *Server) serve(ctx context.Context) error {
	listener, err := listen(s.Path)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	made, err := os.Stat(s.Path)
	if err != nil {
		return err
	}
	for {
		_ = listener.SetDeadline(time.Now().Add(upkeepInterval))
		connection, err := listener.Accept()
		if err == nil {
			s.attend(ctx, connection)
			continue
		}
		if present, _ := os.Stat(s.Path); !os.SameFile(made, present) {
			return nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return errors.Join(err, os.Remove(s.Path))
		}
	}
}

// listen replaces the socket of an exporter that has died, and leaves that of one that runs.
func listen(path string) (listener *net.UnixListener, err error) {
	err = withShortPath(path, func(short string) error {
		other, err := net.Dial("unix", short)
		if err == nil {
			other.Close()
			return errors.New("another exporter has it")
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(short) // If it stays, listening fails.
		}
		// Linux gives the file the mode that the socket has when it is bound, so it is never open to others.
		private := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) (err error) {
			reached := socket.Control(func(fd uintptr) { err = syscall.Fchmod(int(fd), 0o600) })
			return errors.Join(reached, err)
		}}
		made, err := private.Listen(context.Background(), "unix", short)
		if err != nil {
			return err
		}
		listener = made.(*net.UnixListener)
		listener.SetUnlinkOnClose(false) // The short path will be another file's by then.
		return nil
	})
	return listener, err
}

// attend serves one check.
func (s *Server) attend(ctx context.Context, connection net.Conn) {
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	_ = connection.SetDeadline(time.Now().Add(LongestCheck))
	if json.NewEncoder(connection).Encode(s.greet(ctx)) != nil {
		return
	}
	for notes := json.NewDecoder(connection); ; {
		var note drain.Note
		if notes.Decode(&note) != nil {
			return
		}
		s.keep(note)
	}
}

func (s *Server) greet(ctx context.Context) *greeting {
	hello := &greeting{Ports: s.Ports, Note: s.note}
	running := time.Since(s.started)
	status, err := s.Monitor.Refresh(ctx)
	s.Store.Update(func(memory *state.Memory) (changed bool) {
		hello.Note.Drains = memory.Drains
		if err == nil {
			hello.Health = healthOf(status, memory.Ports, running)
		} else {
			hello.Health.Doubt = "the exporter cannot read the host: " + err.Error()
		}
		return false
	})
	hello.Health.Running = running
	hello.Health.Confirm = s.Confirm
	return hello
}

func (s *Server) keep(note drain.Note) {
	s.note = note
	s.Store.Update(func(memory *state.Memory) (changed bool) {
		stored := memory.Drains
		memory.Drains = note.Drains
		return !stored.Last.Equal(note.Last) || !slices.Equal(stored.Returns, note.Returns)
	})
}
