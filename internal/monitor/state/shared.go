package state

import (
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Hosts that are given one state file, as on an NFS root, must not erase each
// other's history. The last to start takes the file, and first copies what it
// held to a file in its owner's name. Every other host goes on in such a file.

var errNamesake = errors.New("another host of the same node name writes it; " +
	"give each host its own --state.file or --node.name")

func ownPath(path, node string) string {
	return strings.TrimSuffix(path, ".json") + "." + url.PathEscape(node) + ".json"
}

// Own gives the file that holds a node's history. shared is true if that is not the one that was asked for.
func Own(path, node string) (own string, shared bool) {
	if _, err := os.Stat(ownPath(path, node)); path == "" || err != nil {
		return path, false
	}
	return ownPath(path, node), true
}

// Shared reports whether another host uses the state file that this one was given.
func (s *Store) Shared() bool { return s.shared.Load() }

// MarkShared records that the Store was opened on the node's own file, as Own returned it, because
// another host has the file that was asked for.
func (s *Store) MarkShared() {
	s.shared.Store(true)
	if s.path != "" {
		_ = level.Warn(s.logger).Log("msg",
			"Another host shares the state file, so this one keeps its history apart; "+
				"give each host its own --state.file", "file", s.path)
	}
}

// yield leaves the file to the other host that has written it, and switches to this host's own file.
func (s *Store) yield(other, own node.Owner) error {
	if other.Node == own.Node {
		s.shared.Store(true)
		return errNamesake
	}
	s.path = ownPath(s.path, own.Node)
	s.known, _ = os.Stat(s.path) // A copy there is older than the memory.
	s.owner = own
	s.dirty = true
	s.MarkShared()
	signal(s.changed) // The next save finds the inbox of the new file.
	return nil
}
