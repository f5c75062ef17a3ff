package harness

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// Fixture is the path of a host's archive, such as "gpu-node".
func Fixture(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Root(t), "fixtures", name+".txtar")
}

// Unpack writes a fixture into a new directory, where a test can change it and
// where, unlike for an archive, the exporter keeps state. Files whose reads
// fail are left out.
func Unpack(t testing.TB, name string) string {
	t.Helper()
	archive, err := tree.ReadArchive(Fixture(t, name))
	Must(t, err)
	return UnpackArchive(t, archive)
}

// UnpackArchive is Unpack for any archive.
func UnpackArchive(t testing.TB, archive *tree.Archive) string {
	t.Helper()
	dir := t.TempDir()
	Must(t, WriteArchive(archive, dir))
	return dir
}

// WriteArchive writes an archive's files into a directory.
func WriteArchive(archive *tree.Archive, dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, entry := range archive.Entries() {
		switch path := filepath.Join(dir, entry.Path); entry.Kind {
		case tree.Directory:
			err = errors.Join(err, os.MkdirAll(path, 0o755))
		case tree.Value:
			err = errors.Join(err, os.WriteFile(path, []byte(entry.Text), 0o644))
		case tree.Link:
			err = errors.Join(err, os.Symlink(entry.Text, path))
		}
	}
	return err
}

// SetPort replaces attributes of a device's first port in an unpacked fixture.
// Names and values alternate: "rate", "200 Gb/sec (4X HDR)".
func SetPort(t testing.TB, dir, device string, namesAndValues ...string) {
	t.Helper()
	for i := 0; i < len(namesAndValues); i += 2 {
		SetFile(t, filepath.Join(dir, "class/infiniband", device, "ports/1", namesAndValues[i]), namesAndValues[i+1])
	}
}

// SetFile replaces a file with one line, so that no reader sees it half written.
func SetFile(t testing.TB, path, line string) {
	t.Helper()
	draft := filepath.Join(t.TempDir(), "draft")
	Must(t, os.WriteFile(draft, []byte(line+"\n"), 0o644))
	Must(t, os.Rename(draft, path))
}
