package mesh_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestInhibitDir(t *testing.T) {
	dir := t.TempDir()
	job := filepath.Join(dir, "1234")
	inhibited := func(path string) bool { return (&mesh.InhibitDir{Path: path, Logger: log.NewNopLogger()}).Inhibited() }
	expect(t, "no directory named", inhibited(""), false)
	expect(t, "not made yet", inhibited(filepath.Join(dir, "later")), false)
	expect(t, "empty", inhibited(dir), false)
	harness.Must(t, os.WriteFile(job, nil, 0o600))
	expect(t, "holding a file", inhibited(dir), true)
	expect(t, "unreadable", inhibited(job), true)
}
