// Package state keeps what the exporter remembers in a versioned JSON file. While an exporter runs, only it writes
// that file, and commands leave orders for it.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	formatVersion = 1
	// maxBytes is about four times what the 240,000 cables of 10,000 hosts with 8 rails take.
	maxBytes = 256 << 20
	// mostIndentedCables is the largest fabric whose file is indented for people to read.
	mostIndentedCables = 10_000
)

type document struct {
	Version int `json:"version"`
	*Memory
}

var (
	errCorrupt = errors.New("not a state file")
	errNewer   = errors.New("written by a newer ib_exporter")
)

// checkRegular keeps /dev/null from being renamed as a corrupt file, or given an inbox.
func checkRegular(path string) error {
	if path == "" {
		return fs.ErrNotExist
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	return nil
}

// readFile also returns the file's content. It returns an empty Memory when the file does not exist, and with any
// error.
func readFile(path string) (memory *Memory, data []byte, err error) {
	if err = checkRegular(path); err == nil {
		data, err = text.ReadFile(path, maxBytes)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &Memory{}, nil, nil
	}
	if err != nil {
		return &Memory{}, nil, err
	}
	if memory, err = decode(data); err != nil {
		return &Memory{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	return memory, data, nil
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
	path = resolve(path) // A link to lasting storage stays a link.
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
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
