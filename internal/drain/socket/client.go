package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/drain"
)

// serviceUser is the one that the packages make.
const serviceUser = "ib_exporter"

// Client finds the exporter.
type Client struct {
	// Path is where the socket is, unless the exporter was given another state file or node name.
	Path string
	// Web is the exporter's web server, which is asked for the socket's path if nothing answers at Path.
	Web  url.URL
	HTTP *http.Client
	// WebChosen is true if the exporter at Path, too, must be the one that has Web's port.
	WebChosen bool
}

// Session is one check's connection. No other check of this node runs until it is closed.
type Session struct {
	greeting
	connection net.Conn
}

// Open waits for the exporter's greeting.
func (c *Client) Open(ctx context.Context) (*Session, error) {
	trusted := []uint32{0, uint32(os.Geteuid())}
	if service, err := user.Lookup(serviceUser); err == nil {
		id, _ := strconv.ParseUint(service.Uid, 10, 32) // On Linux it is a number.
		trusted = append(trusted, uint32(id))
	}
	// Whoever owns the state file's directory has the history in their hands in any case.
	var home unix.Stat_t
	_ = unix.Stat(filepath.Dir(c.Path), &home) // Without a directory there is no socket.
	session, err := c.open(ctx, c.Path, append(slices.Clip(trusted), home.Uid), c.WebChosen)
	if err == nil {
		return session, nil
	}
	// Anyone can listen on the port of an exporter that is down. So its answer is only a place to look.
	path, webErr := c.askPath(ctx)
	if webErr == nil {
		session, webErr = c.open(ctx, path, trusted, true)
	}
	if webErr != nil {
		return nil, fmt.Errorf("no exporter answers (%w), nor by way of %s (%w); start it, "+
			"and give this command its --state.file and --node.name", err, c.Web.Host, webErr)
	}
	return session, nil
}

func (c *Client) open(ctx context.Context, path string, trusted []uint32, checkPort bool) (*Session, error) {
	session := &Session{}
	err := withShortPath(path, func(short string) (err error) {
		session.connection, err = (&net.Dialer{}).DialContext(ctx, "unix", short)
		return err
	})
	if cause, failed := errors.AsType[syscall.Errno](err); failed { // The short path would mean nothing to a person.
		err = cause
	}
	if err != nil {
		return nil, fmt.Errorf("%q: %w", path, err)
	}
	err = session.greet(ctx, trusted)
	hasOtherPort := len(session.Ports) > 0 && !slices.Contains(session.Ports, c.Web.Port())
	if err == nil && checkPort && hasOtherPort {
		err = fmt.Errorf("its exporter does not have the port %s", c.Web.Port())
	}
	if err != nil {
		session.Close()
		return nil, fmt.Errorf("%q: %w", path, err)
	}
	return session, nil
}

func (s *Session) greet(ctx context.Context, trusted []uint32) error {
	listener, err := listenerOf(s.connection.(*net.UnixConn))
	if err != nil {
		return err
	}
	if !slices.Contains(trusted, listener.Uid) {
		return fmt.Errorf("it is served by user %d, who is neither root nor %s", listener.Uid, serviceUser)
	}
	defer context.AfterFunc(ctx, func() { _ = s.connection.SetReadDeadline(time.Now()) })()
	if err := json.NewDecoder(s.connection).Decode(&s.greeting); err != nil {
		return err
	}
	if s.Health.Running == 0 {
		return errors.New("it is not an exporter's")
	}
	return nil
}

// listenerOf asks the kernel who listens at the other end.
func listenerOf(connection *net.UnixConn) (credentials *unix.Ucred, err error) {
	raw, err := connection.SyscallConn()
	if err != nil {
		return nil, err
	}
	reached := raw.Control(func(fd uintptr) {
		credentials, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return credentials, errors.Join(reached, err)
}

func (c *Client) askPath(ctx context.Context) (string, error) {
	location := c.Web
	location.Path = Route
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.HTTP.Do(request)
	if cause, failed := errors.AsType[*url.Error](err); failed {
		return "", cause.Err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, unix.PathMax))
	switch {
	case err != nil:
		return "", err
	case response.StatusCode != http.StatusOK || filepath.Ext(string(answer)) != ".sock":
		return "", fmt.Errorf("HTTP %d: %.100q", response.StatusCode, answer)
	}
	return string(answer), nil
}

// Check returns a check of the exporter's node, with all filled in that the exporter gives.
func (s *Session) Check() drain.Check {
	keep := func() error { return json.NewEncoder(s.connection).Encode(&s.Note) }
	return drain.Check{Health: &s.Health, Note: &s.Note, KeepNote: keep, Sleep: time.Sleep}
}

// Close lets the next check begin.
func (s *Session) Close() { s.connection.Close() }
