package state

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	orderSuffix = ".json"
	// mostOrders bounds what waits for an exporter that takes no orders.
	mostOrders = 100
	// writingLock is held by whoever reads the state file in order to write it.
	writingLock = "writing.lock"
	// runningLock is held, shared, by an exporter for as long as it runs.
	runningLock = "running.lock"
	// lockPatience bounds the wait for another process's write.
	lockPatience = 2 * time.Second

	groupWrites  fs.FileMode = 0o020
	othersWrite  fs.FileMode = 0o002
	groupMayLock fs.FileMode = 0o060
)

var (
	errLocked  = errors.New("locked by another process")
	errNoLocks = errors.New("the file system has no locks")
)

// inbox is the directory beside a state file in which orders wait, a file each. It also holds the locks. Anyone can
// lock what they can open, so those are files that only the state file's writers can open.
//
// Root's commands work here too, in a directory of the exporter's user, so no link can lead out of it.
type inbox struct {
	*os.Root
	// home is the state file's directory.
	home fs.FileInfo
}

func inboxPath(statePath string) string {
	return strings.TrimSuffix(resolve(statePath), ".json") + ".orders"
}

// openInbox makes the inbox first if create is true.
func openInbox(statePath string, create bool) (*inbox, error) {
	if err := checkRegular(statePath); err != nil {
		return nil, err
	}
	path := inboxPath(statePath)
	box := &inbox{}
	if err := box.open(path, create); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !box.isTrusted(statePath) {
		box.Close()
		return nil, fmt.Errorf("%s is another user's, in a directory that anyone can write to", path)
	}
	return box, nil
}

func (b *inbox) open(path string, create bool) error {
	home, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer home.Close()
	if b.home, err = home.Stat("."); err != nil {
		return err
	}
	name := filepath.Base(path)
	if create {
		if err := b.makeDirectory(home, name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	b.Root, err = home.OpenRoot(name)
	return err
}

func (b *inbox) makeDirectory(home *os.Root, name string) error {
	if err := home.Mkdir(name, 0o755); err != nil {
		return err
	}
	made, err := home.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer made.Close()
	return b.handOver(made, 0o755, groupWrites)
}

// handOver gives a new file to those who can write the state file's directory, since root may have come before them.
func (b *inbox) handOver(file *os.File, mode, forGroup fs.FileMode) error {
	if b.home.Mode()&(groupWrites|othersWrite) == groupWrites {
		mode |= forGroup
	}
	home := b.home.Sys().(*syscall.Stat_t)
	// Only root can give a file away, and only a member can give it to a group.
	_ = file.Chown(-1, int(home.Gid))
	_ = file.Chown(int(home.Uid), -1)
	return file.Chmod(mode)
}

// isTrusted is false for an inbox that any user may have planted, as in /tmp.
func (b *inbox) isTrusted(statePath string) bool {
	if b.home.Mode()&othersWrite == 0 {
		return true
	}
	trusted := []uint32{0, uint32(os.Geteuid())}
	if state, err := os.Stat(statePath); err == nil {
		trusted = append(trusted, state.Sys().(*syscall.Stat_t).Uid)
	}
	own, err := b.Stat(".")
	return err == nil && slices.Contains(trusted, own.Sys().(*syscall.Stat_t).Uid)
}

// lock takes one of the locks until the result is closed. how is unix.LOCK_SH or unix.LOCK_EX.
func (b *inbox) lock(name string, how int, patience time.Duration) (*os.File, error) {
	file, err := b.openLock(name, how)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	deadline := time.Now().Add(patience)
	for {
		err := unix.Flock(int(file.Fd()), how|unix.LOCK_NB)
		switch {
		case err == nil:
			return file, nil
		case !errors.Is(err, unix.EWOULDBLOCK):
			file.Close()
			return nil, errNoLocks
		case !time.Now().Before(deadline):
			file.Close()
			return nil, fmt.Errorf("%s: %w", file.Name(), errLocked)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// openLock opens for writing only for an exclusive lock, which NFS gives on no other file. A file that stayed open
// for writing would keep its file system from being mounted read-only.
func (b *inbox) openLock(name string, how int) (*os.File, error) {
	access := os.O_RDONLY
	if how == unix.LOCK_EX {
		access = os.O_RDWR
	}
	file, err := b.OpenFile(name, access|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return b.OpenFile(name, access, 0)
	}
	_ = b.handOver(file, 0o600, groupMayLock) // It still locks for its maker.
	return file, nil
}

// files lists the orders' files, oldest first.
func (b *inbox) files() (names []string, err error) {
	entries, err := fs.ReadDir(b.FS(), ".")
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), orderSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// orders reads what waits, oldest first. A file that is no order counts as one that changes nothing.
func (b *inbox) orders() (orders []Order, err error) {
	names, err := b.files()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		data, err := b.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) { // It has just been carried out.
			continue
		}
		if err != nil {
			return nil, err
		}
		var order Order
		if json.Unmarshal(data, &order) != nil {
			order = Order{}
		}
		order.file = name
		orders = append(orders, order)
	}
	return orders, nil
}

// leave adds an order after those that wait, and returns the name of its file. The name begins with a number rather
// than a time, since the clock may be set.
func (b *inbox) leave(order Order) (name string, err error) {
	waiting, err := b.files()
	if err != nil {
		return "", err
	}
	if len(waiting) >= mostOrders {
		return "", fmt.Errorf("%d orders wait already; the exporter's log says why it takes none", len(waiting))
	}
	last := 0
	if len(waiting) > 0 {
		digits, _, _ := strings.Cut(waiting[len(waiting)-1], "-")
		last, _ = strconv.Atoi(digits)
	}
	data, err := json.Marshal(order)
	if err != nil {
		return "", err
	}
	name = fmt.Sprintf("%09d-%s%s", last+1, rand.Text(), orderSuffix)
	return name, b.write(name, data)
}

// write makes a file appear whole or not at all. It is world-readable, as the state file is.
func (b *inbox) write(name string, data []byte) error {
	draft := name + ".draft"
	file, err := b.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer b.Remove(draft) //nolint:errcheck // It is gone unless something failed.
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return b.Rename(draft, name)
}

// discard removes orders whose effect is stored. One that stays is not carried out again; see Memory.Obeyed.
func (b *inbox) discard(files []string) {
	for _, name := range files {
		_ = b.Remove(name)
	}
}
