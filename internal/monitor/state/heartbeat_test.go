package state

import (
	"os"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestARunningExporterKeepsTheFilesTimeWithoutWritingIt(t *testing.T) {
	first, path := storeWith(t, "mlx5_0")
	first.Close()
	harness.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	before, err := os.Stat(path)
	harness.Must(t, err)
	store, warnings := open(path)
	defer store.Close()
	store.Save()
	after, err := os.Stat(path)
	harness.Must(t, err)
	if age := time.Since(Kept(path)); age > heartbeatInterval || !os.SameFile(before, after) || warnings.Len() > 0 {
		t.Errorf("the file is %s old, and the same: %t; warnings %q", age, os.SameFile(before, after), warnings)
	}
}

func TestACommandDoesNotVouchForAStoppedExportersFile(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1")
	store.Close()
	stopped := time.Now().Add(-time.Hour).Truncate(time.Second)
	harness.Must(t, os.Chtimes(path, time.Time{}, stopped))
	give(t, path, forgetting("mlx5_0"))
	wantDevices(t, "the file", stored(t, path), "mlx5_1")
	if kept := Kept(path); !kept.Equal(stopped) {
		t.Errorf("an exporter seems to have kept it at %s, want %s", kept, stopped)
	}
}
