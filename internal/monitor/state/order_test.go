package state

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// give does not wait for a running exporter.
func give(t *testing.T, path string, order Order) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Give(ctx, path, order); err != nil {
		t.Error(err)
	}
}

func forgetting(names ...string) Order { return Order{Forget: &Forgetting{Names: names}} }

func storeWith(t *testing.T, devices ...string) (store *Store, path string) {
	path = filepath.Join(t.TempDir(), "state.json")
	store, _ = open(path)
	t.Cleanup(store.Close)
	for _, device := range devices {
		remember(store, device)
	}
	return store, path
}

func live(store *Store) (memory *Memory) {
	store.Update(func(m *Memory) bool {
		memory = m
		return false
	})
	return memory
}

func stored(t *testing.T, path string) *Memory {
	t.Helper()
	memory, _, err := readFile(path)
	harness.Must(t, err)
	return memory
}

func wantDevices(t *testing.T, where string, memory *Memory, want ...string) {
	t.Helper()
	var got []string
	for _, port := range memory.Ports {
		got = append(got, port.Device)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %v, want %v", where, got, want)
	}
}

func waiting(path string) []string {
	files, _ := filepath.Glob(inboxPath(path) + "/*" + orderSuffix)
	return files
}

func TestAnOrderChangesOnlyWhatItNamesInTheLiveMemory(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1")
	kept := live(store).Ports[1]
	kept.Losses = cable.Losses{time.Now()} // It is not saved yet.
	before := content(t, path)
	give(t, path, forgetting("mlx5_0"))
	read, err := Read(path)
	harness.Must(t, err)
	wantDevices(t, "what a command reads", read, "mlx5_1")
	if content(t, path) != before {
		t.Error("the command wrote the running exporter's file")
	}
	store.Save()
	wantDevices(t, "the file", stored(t, path), "mlx5_1")
	if live(store).Ports[0] != kept || len(stored(t, path).Ports[0].Losses) != 1 || len(waiting(path)) > 0 {
		t.Errorf("the other port is now %+v, and %v wait", live(store).Ports[0], waiting(path))
	}
}

func TestWithoutAnExporterCommandsCarryOutEachOthersOrders(t *testing.T) {
	var devices []string
	for i := range 8 {
		devices = append(devices, fmt.Sprint("mlx5_", i))
	}
	store, path := storeWith(t, devices...)
	store.Close()
	var commands sync.WaitGroup
	for _, device := range devices[1:] {
		commands.Go(func() { give(t, path, forgetting(device)) })
	}
	commands.Wait()
	read, err := Read(path)
	harness.Must(t, err)
	wantDevices(t, "what a command reads", read, "mlx5_0")
	give(t, path, forgetting("mlx5_0"))
	wantDevices(t, "the file", stored(t, path))
	if len(waiting(path)) > 0 {
		t.Errorf("%v wait", waiting(path))
	}
}

func TestAnOrderIsCarriedOutOnceWheneverTheExporterIsKilled(t *testing.T) {
	for moment, c := range map[string]struct {
		reach func(*testing.T, *Store, string)
		want  []string
	}{
		"before it has read the order": {func(*testing.T, *Store, string) {}, nil},
		"before it has saved": {func(t *testing.T, store *Store, path string) {
			box, err := openInbox(path, false)
			harness.Must(t, err)
			defer box.Close()
			orders, err := box.orders()
			harness.Must(t, err)
			store.obey(orders)
		}, nil},
		"before it has removed the order, with the port learnt anew": {func(t *testing.T, store *Store, path string) {
			file := waiting(path)[0]
			order := content(t, file)
			remember(store, "mlx5_9") // This save carries the order out.
			live(store).Ports[0].Device = "mlx5_0"
			harness.SetFile(t, file, order)
			store.Update(func(*Memory) bool { return true })
			harness.Must(t, store.save())
		}, []string{"mlx5_0"}},
	} {
		store, path := storeWith(t, "mlx5_0")
		give(t, path, forgetting("mlx5_0"))
		c.reach(t, store, path)
		store.Close()
		next, _ := open(path)
		wantDevices(t, "killed "+moment+", the memory", live(next), c.want...)
		wantDevices(t, "killed "+moment+", the file", stored(t, path), c.want...)
		if next.Save(); len(waiting(path))+len(live(next).Obeyed) > 0 {
			t.Errorf("killed %s: %v wait, and %v are still noted", moment, waiting(path), live(next).Obeyed)
		}
		next.Close()
	}
}

func TestAnOrderForAnotherHostOrASpoiledOneChangesNothing(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1")
	live(store).Node = "a"
	harness.SetFile(t, inboxPath(path)+"/000000001-spoiled.json", `{"forget": {"names": 7}}`)
	give(t, path, Order{Node: "b", Forget: &Forgetting{}})
	give(t, path, Order{Node: "a", Forget: &Forgetting{Names: []string{"mlx5_1"}}})
	store.Save()
	wantDevices(t, "the memory", live(store), "mlx5_0")
}

func TestACommandsSweepIsKeptUnlessTheExporterSweeps(t *testing.T) {
	store, path := storeWith(t, "mlx5_0")
	give(t, path, Order{Swept: &fabricMemory(1).Fabric})
	give(t, path, Order{Swept: &fabricMemory(2).Fabric})
	if len(waiting(path)) != 1 {
		t.Errorf("%v wait", waiting(path))
	}
	store.Save()
	live(store).Sweeping = true
	give(t, path, Order{Swept: &fabricMemory(3).Fabric})
	store.Save()
	if memory := stored(t, path); len(memory.Fabric.Cables) != 2 || len(memory.Ports) != 1 {
		t.Errorf("the file has %d cables and %d ports", len(memory.Fabric.Cables), len(memory.Ports))
	}
}

func TestLockingAllThatAnyUserCanOpenHasNoEffect(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1")
	store.Close()
	locked := 0
	harness.Must(t, filepath.Walk(filepath.Dir(path), func(name string, info os.FileInfo, err error) error {
		if err != nil || info.Mode()&0o006 == 0 && !info.IsDir() {
			return err
		}
		file, err := os.Open(name)
		harness.Must(t, err)
		t.Cleanup(func() { file.Close() })
		locked++
		return syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}))
	give(t, path, forgetting("mlx5_0"))
	wantDevices(t, "the file", stored(t, path), "mlx5_1")
	store, warnings := open(path)
	defer store.Close()
	remember(store, "mlx5_2")
	wantDevices(t, "the file", stored(t, path), "mlx5_1", "mlx5_2")
	if locked != 3 || warnings.Len() > 0 {
		t.Errorf("%d files were locked; warnings %q", locked, warnings)
	}
}

func TestAnInboxThatLeadsElsewhereIsRefusedAndTheHistoryIsStillKept(t *testing.T) {
	path, elsewhere := filepath.Join(t.TempDir(), "state.json"), t.TempDir()
	harness.Must(t, os.Symlink(elsewhere, inboxPath(path)))
	store, warnings := open(path)
	remember(store, "mlx5_0")
	wantDevices(t, "the file", stored(t, path), "mlx5_0")
	err := Give(t.Context(), path, forgetting("mlx5_0"))
	if made, _ := os.ReadDir(elsewhere); err == nil || len(made) > 0 || strings.Count(warnings.String(), "Cannot take orders") != 1 {
		t.Errorf("%v; made %v; warnings %q", err, made, warnings)
	}
}

func TestWhatSomethingElseWritesIsMergedAndCopied(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1", "mlx5_2")
	theirs := stored(t, path)
	give(t, path, forgetting("mlx5_2"))
	store.Save()
	watched := live(store).Ports[0]
	watched.Losses = cable.Losses{time.Now()}
	watched.Best = link.NewRate(4, link.HDR)

	theirs.Ports[0].Best = link.NewRate(4, link.NDR)
	theirs.Ports[0].WasActive = true
	theirs.Ports[1].Device = "mlx5_7"
	data, err := encode(theirs)
	harness.Must(t, err)
	harness.Must(t, write(path, data))
	store.Save()
	wantDevices(t, "the file", stored(t, path), "mlx5_0", "mlx5_1", "mlx5_7")
	if live(store).Ports[0] != watched || len(watched.Losses) != 1 || watched.Best != theirs.Ports[0].Best {
		t.Errorf("the port is now %+v", live(store).Ports[0])
	}
	if content(t, path+".replaced") != string(data) {
		t.Errorf("the copy is %s", content(t, path+".replaced"))
	}
}

func TestAFileThatCouldNotBeReadAtTheStartIsTakenOnceItCan(t *testing.T) {
	first, path := storeWith(t, "mlx5_0")
	first.Close()
	history := content(t, path)
	harness.SetFile(t, path, `{"version": 2}`)
	store, _ := open(path)
	defer store.Close()
	remember(store, "mlx5_1")
	harness.SetFile(t, path, history)
	store.Save()
	wantDevices(t, "the memory", live(store), "mlx5_0")
}

func TestEachHistoryThatIsReplacedHasACopyOfItsOwn(t *testing.T) {
	const other = `{"version": 1, "node": %q, "ports": [{"device": "mlx5_0", "port": 1, "node_guid": "0x%016x"}]}`
	path := filepath.Join(t.TempDir(), "state.json")
	for _, c := range []struct{ content, copy string }{
		{"{", "state.json.corrupt"},
		{"[", "state.json.corrupt.2"},
		{fmt.Sprintf(other, "b", 2), "state.b.json"},
		{fmt.Sprintf(other, "b", 3), "state.json.replaced"},
		{fmt.Sprintf(other, "a", 4), "state.json.replaced.2"},
	} {
		harness.SetFile(t, path, c.content)
		store, _ := open(path)
		store.Update(func(memory *Memory) bool {
			own, err := decode(fmt.Appendf(nil, other, "a", 1))
			harness.Must(t, err)
			*memory = *own
			return true
		})
		store.Save()
		store.Close()
		if got := content(t, filepath.Join(filepath.Dir(path), c.copy)); got != c.content+"\n" || stored(t, path).Ports[0].NodeGUID != 1 {
			t.Errorf("%s holds %s, and the state file %s", c.copy, got, content(t, path))
		}
	}
}
