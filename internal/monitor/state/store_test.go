package state

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-kit/log"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func open(path string) (*Store, *bytes.Buffer) {
	warnings := &bytes.Buffer{}
	return Open(path, log.NewLogfmtLogger(warnings)), warnings
}

func remember(store *Store, device string) {
	store.Update(func(memory *Memory) bool {
		memory.Ports = append(memory.Ports, &node.PortHistory{PortIdentity: node.PortIdentity{PortID: host.PortID{Device: device, Number: 1}}})
		return true
	})
	store.Save()
}

func portCount(store *Store) (count int) {
	store.Update(func(memory *Memory) bool {
		count = len(memory.Ports)
		return false
	})
	return count
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(data)
}

// A released file must open whole for ever. Never edit this sample; add another.
func TestVersion1OpensWhole(t *testing.T) {
	const path = "testdata/v1.json"
	memory, err := Read(path)
	harness.Must(t, err)
	if port := memory.Ports[0]; port.Best != link.NewRate(4, link.NDR) || port.Neighbor.String() != "leaf-03 port 17" || len(port.Losses) != 1 {
		t.Errorf("read %+v", port)
	}
	if again, err := encode(memory); err != nil || string(again) != content(t, path) {
		t.Errorf("it is saved again as %s, %v", again, err)
	}
}

func TestWritesOnlyOnChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state.json")
	store, warnings := open(path)
	remember(store, "mlx5_0")
	before, _ := os.Stat(path)
	store.Save()
	reopened, _ := open(path)
	if after, _ := os.Stat(path); portCount(reopened) != 1 || !sameVersion(before, after) || warnings.Len() > 0 {
		t.Errorf("%d ports, file %v then %v, warnings %q", portCount(reopened), before, after, warnings)
	}
	if store.Persistent() == onMemoryFileSystem(filepath.Dir(path)) {
		t.Errorf("persistent: %t", store.Persistent())
	}
}

func TestRestoresADeletedOrSpoiledFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	store, _ := open(path)
	remember(store, "mlx5_1")
	for name, spoil := range map[string]func(){
		"left alone": func() {},
		"deleted":    func() { harness.Must(t, os.Remove(path)) },
		"spoiled":    func() { harness.SetFile(t, path, "{") },
	} {
		store.Save()
		spoil()
		store.Save()
		if text := content(t, path); portCount(store) != 1 || !strings.Contains(text, "mlx5_1") {
			t.Errorf("%s: %d ports in memory, and on disk %s", name, portCount(store), text)
		}
	}
}

func TestLinkedFileStaysALink(t *testing.T) {
	target, path := filepath.Join(t.TempDir(), "lasting.json"), filepath.Join(t.TempDir(), "state.json")
	harness.SetFile(t, target, `{"version": 1}`)
	harness.Must(t, os.Symlink(target, path))
	store, _ := open(path)
	if remember(store, "mlx5_0"); !strings.Contains(content(t, target), "mlx5_0") {
		t.Errorf("the link's target holds %s", content(t, target))
	}
}

func TestCorruptFileIsSetAside(t *testing.T) {
	for _, corrupt := range []string{"", `{"version": 1, "ports": [`, "{}", `{"version": 1, "ports": [null]}`, `{"version": 1, "ports": 7}`} {
		path := filepath.Join(t.TempDir(), "state.json")
		harness.SetFile(t, path, corrupt)
		store, warnings := open(path)
		remember(store, "mlx5_0")
		memory, err := Read(path)
		if err != nil || len(memory.Ports) != 1 || content(t, path+".corrupt") != corrupt+"\n" || !strings.Contains(warnings.String(), "corrupt") {
			t.Errorf("%q: %v, warnings %q", corrupt, err, warnings)
		}
	}
}

func TestNewerOrUnwritableFileWarnsOnceAndRemembersInMemory(t *testing.T) {
	const newer = `{"version": 2, "ports": {"another": "shape"}}`
	dir := t.TempDir()
	harness.SetFile(t, dir+"/newer.json", newer)
	for _, path := range []string{dir + "/newer.json", dir + "/newer.json/below/a/file"} {
		store, warnings := open(path)
		remember(store, "mlx5_0")
		remember(store, "mlx5_1")
		if portCount(store) != 2 || store.Persistent() || strings.Count(warnings.String(), "\n") != 1 {
			t.Errorf("%s: %d ports, persistent %t, warnings %q", path, portCount(store), store.Persistent(), warnings)
		}
		store.Close()
		if err := Edit(path, func(*Memory) bool { return true }); err == nil || content(t, dir+"/newer.json") != newer+"\n" {
			t.Errorf("%s: an edit gave %v, or the newer file changed", path, err)
		}
	}
}

func TestDraftsOfKilledWritersAreRemoved(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"state.json", ".state.json8231", ".state.json.swp"} {
		harness.SetFile(t, filepath.Join(dir, name), `{"version": 1}`)
	}
	open(dir + "/state.json")
	if left, _ := filepath.Glob(dir + "/.state*"); len(left) != 1 || filepath.Base(left[0]) != ".state.json.swp" {
		t.Errorf("left %v", left)
	}
}

func TestNoTruncatedFileIsAccepted(t *testing.T) {
	whole := strings.TrimSpace(content(t, "testdata/v1.json"))
	property.Check(t, func(t *rapid.T) {
		if _, err := decode([]byte(whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "length")])); err == nil {
			t.Fatal("accepted")
		}
	})
}

func FuzzDecode(f *testing.F) {
	sample, _ := os.ReadFile("testdata/v1.json")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		memory, err := decode(data)
		if err != nil {
			return
		}
		evidence := &node.Evidence{Node: memory.Node, Host: &host.Host{}, Allows: func(string) bool { return true }}
		if verdict, _ := memory.Assess(evidence); verdict.Level == problem.LevelOK {
			t.Errorf("a host without devices is ok: %+v", verdict)
		}
	})
}

func TestSpecialFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	harness.Must(t, syscall.Mkfifo(path, 0o644))
	store, warnings := open(path)
	remember(store, "mlx5_0")
	info, err := os.Stat(path)
	harness.Must(t, err)
	if info.Mode().Type() != os.ModeNamedPipe || store.Persistent() || portCount(store) != 1 || strings.Count(warnings.String(), "not a regular file") != 1 {
		t.Errorf("mode %s, %d ports, warnings %q", info.Mode(), portCount(store), warnings)
	}
}
