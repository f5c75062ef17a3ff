// Package socket is how drain reaches the exporter: by a Unix socket beside the state file.
//
// Only the exporter's user can make that socket, and only that user and root can connect to it. So nobody else can
// answer in the exporter's place or crowd drain out, and an exporter that is down refuses the connection.
//
// The exporter sends a greeting in JSON, and drain sends back its note as often as it likes. The exporter serves one
// connection at a time, so two checks never run at once.
package socket

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/drain"
)

// Route is where the exporter's web server gives the socket's path.
const Route = "/-/drain-socket"

// LongestCheck bounds a connection. Slurm kills a health check after 60 s.
const LongestCheck = 55 * time.Second

// longestName leaves room in a socket's address for what withShortPath puts before it.
const longestName = 80

type greeting struct {
	// Ports are those of the exporter's web server. They are unknown if systemd has opened them.
	Ports  []string     `json:"ports,omitempty"`
	Health drain.Health `json:"health"`
	Note   drain.Note   `json:"note"`
}

// PathBeside names a node's socket. Hosts may share the state file's directory.
func PathBeside(stateFile, node string) string {
	name := strings.TrimSuffix(filepath.Base(stateFile), ".json") + "." + url.PathEscape(node)
	if len(name) > longestName {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return filepath.Join(filepath.Dir(stateFile), name+".sock")
}

// withShortPath calls use with another name for a path, since a socket's address holds only 107 bytes.
func withShortPath(path string, use func(short string) error) error {
	directory, err := os.OpenFile(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer directory.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", directory.Fd(), filepath.Base(path)))
}
