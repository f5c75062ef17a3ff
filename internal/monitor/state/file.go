// Package state keeps what the exporter remembers in a versioned JSON file.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	formatVersion = 1
	// maxBytes is about four times what the 240,000 cables of 10,000 hosts with 8 rails take.
	maxBytes = 256 << 20
	// mostIndentedCables is the largest fabric whose file is indented for people to read.
	mostIndentedCables = 10_000
	// lockPatience bounds the wait for another process's write.
	lockPatience = 2 * time.Second
)

type document struct {
	Version int `json:"version"`
	*Memory
}

var (
	errCorrupt = errors.New("not a state file")
	errNewer   = errors.New("written by a newer ib_exporter")
	errLocked  = errors.New("locked by another process")
)

// Read returns an empty Memory when the file does not exist, and with any error.
func Read(path string) (*Memory, error) {
	// Otherwise /dev/null would be renamed as a corrupt file.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &Memory{}, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := text.ReadFile(path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return &Memory{}, nil
	} else if err != nil {
		return &Memory{}, err
	}
	memory, err := decode(data)
	if err != nil {
		return &Memory{}, fmt.Errorf("%s: %w", path, err)
	}
	return memory, nil
}

func decode(data []byte) (*Memory, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	if header.Version > formatVersion {
		return nil, fmt.Errorf("%w: version %d, and this one knows %d", errNewer, header.Version, formatVersion)
	}
	memory := &Memory{}
	if err := json.Unmarshal(data, &document{Memory: memory}); err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	if header.Version < 1 {
		return nil, fmt.Errorf("%w: it lacks a version", errCorrupt)
	}
	if err := memory.Validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	return memory, nil
}

func encode(memory *Memory) (data []byte, err error) {
	if len(memory.Fabric.Cables) > mostIndentedCables {
		data, err = json.Marshal(document{formatVersion, memory})
	} else {
		data, err = json.MarshalIndent(document{formatVersion, memory}, "", " ")
	}
	return append(data, '\n'), err
}

// write replaces the file atomically. It is world-readable, so that check needs
// no root, and so that the exporter can read what root's forget wrote.
func write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil { // A link to lasting storage stays a link.
		path = target
	}
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
}

// removeDrafts removes the temporary files that killed writers left. The caller must hold the lock.
func removeDrafts(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		digits, isDraft := strings.CutPrefix(entry.Name(), "."+filepath.Base(path))
		if isDraft && digits != "" && strings.Trim(digits, "0123456789") == "" {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

// lock excludes other writers until the result is closed. It locks the
// directory, since each write replaces the file.
func lock(path string) (*os.File, error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(10 * time.Millisecond) {
		// Some network file systems have no locks. Writes are still atomic there.
		if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return dir, nil
		}
		if time.Now().After(deadline) {
			dir.Close()
			return nil, fmt.Errorf("%s: %w", dir.Name(), errLocked)
		}
	}
}

// Edit changes the file on behalf of a command. A running exporter follows.
func Edit(path string, change func(*Memory) (changed bool)) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	dir, err := lock(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	memory, err := Read(path)
	if err != nil {
		return err
	}
	if !change(memory) {
		return nil
	}
	data, err := encode(memory)
	if err != nil {
		return err
	}
	return write(path, data)
}
