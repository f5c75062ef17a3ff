// Package snapshot saves one reading of a host as an archive that replays it.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// Options say what to save.
type Options struct {
	Node string
	// Allows turns down the devices that must not be opened.
	Allows    func(device string) bool
	Anonymize bool
	// Context, unless nil, gives what else is known at the time of the reading.
	Context func(*host.Host) *Context
}

// Take reads the host as a scrape does, and returns the archive's text. A
// device that sticks is saved as far as it answered.
func Take(ctx context.Context, files tree.Tree, options Options) ([]byte, error) {
	recorder := newRecorder(files)
	reader := sysfs.NewReader(recorder, options.Allows)
	defer reader.Close()
	reading, err := reader.Read(ctx, sysfs.Everything)
	if err != nil {
		return nil, err
	}
	if reading.Trouble != "" {
		return nil, errors.New("the exporter could not read this host: " + reading.Trouble)
	}
	var stuck []string
	for i := range reading.Devices {
		if device := &reading.Devices[i]; !device.Responsive {
			stuck = append(stuck, device.Name)
		}
	}
	recorded := recorder.finish(stuck)
	recorded[tree.NodeNameFile] = tree.Entry{Path: tree.NodeNameFile, Kind: tree.Value, Text: options.Node + "\n"}
	entries := slices.SortedFunc(maps.Values(recorded), func(a, b tree.Entry) int {
		return strings.Compare(a.Path, b.Path)
	})
	saved := &Context{Time: time.Now()}
	if options.Context != nil {
		saved = options.Context(reading)
	}
	program := strings.TrimSpace("ib_exporter " + version.Version)
	comment := fmt.Sprintf("Taken at %s by %s.\n", unit.Time(saved.Time), program)
	if options.Anonymize {
		saved, err = anonymize(entries, saved, options.Node)
		if err != nil {
			return nil, err
		}
		comment += "GUIDs, addresses and the names of hosts and switches are replaced.\n"
	}
	data, err := saved.encode()
	if err != nil {
		return nil, err
	}
	entries = append(entries, tree.Entry{Path: tree.ContextFile, Kind: tree.Value, Text: string(data)})
	return format(entries, comment+"\n")
}

// format refuses to make an archive that could not be replayed.
func format(entries []tree.Entry, comment string) ([]byte, error) {
	archive := &tree.Archive{}
	for _, entry := range entries {
		if err := archive.Add(entry); err != nil {
			return nil, err
		}
	}
	data := archive.Format(comment)
	if len(data) > tree.MaxArchiveBytes {
		return nil, fmt.Errorf("the archive would be larger than the limit of %d bytes: "+
			"leave out --collector.fabric, or some devices with --device.exclude", tree.MaxArchiveBytes)
	}
	_, err := tree.ParseArchive(data)
	return data, err
}

// Save leaves an old file whole if it fails. A pipe, a device or a link such as
// /dev/stdout is written to, never replaced.
func Save(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644)
	}
	return renameio.WriteFile(path, data, 0o644)
}
