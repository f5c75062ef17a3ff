package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-kit/log"
	"golang.org/x/sys/unix"
)

// takePatience is how long a command waits for the running exporter to take its order.
const takePatience = watchInterval + time.Second

var errRunning = errors.New("an exporter is running on it")

// Read returns the memory as it will be once the waiting orders are carried out. It returns an empty Memory when the
// file does not exist, and with any error.
func Read(path string) (*Memory, error) {
	// The orders are read first, since each leaves the inbox only after the file has its effect.
	var orders []Order
	if box, err := openInbox(path, false); err == nil {
		defer box.Close()
		if orders, err = box.orders(); err != nil {
			return &Memory{}, fmt.Errorf("%s: %w", box.Name(), err)
		}
	}
	memory, _, err := readFile(path)
	if err == nil {
		memory.obey(orders)
	}
	return memory, err
}

// Recover is Read for a command that goes on to add to the file. It sets a corrupt file aside, as the exporter does.
func Recover(path string, logger log.Logger) (*Memory, error) {
	memory, err := Read(path)
	if !errors.Is(err, errCorrupt) {
		return memory, err
	}
	return memory, setCorruptAside(path, err, logger)
}

// Give leaves an order for the state file's memory. If no exporter runs, it carries the order out. Otherwise it
// waits a moment for the exporter to do so. Once it has returned nil, the order stands whatever is killed.
func Give(ctx context.Context, path string, order Order) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	box, err := openInbox(path, true)
	if err != nil {
		return err
	}
	defer box.Close()
	earlier, _ := box.orders()
	name, err := box.leave(order)
	if err != nil {
		return fmt.Errorf("%s: %w", box.Name(), err)
	}
	for _, old := range earlier {
		if old.Swept != nil && order.Swept != nil { // The later one has all that it had.
			box.discard([]string{old.file})
		}
	}
	// After an error, the order waits for the next exporter or command.
	err = Edit(path, func(*Memory) bool { return false })
	if errors.Is(err, errRunning) && order.Swept == nil {
		box.awaitTaking(ctx, name)
	}
	return nil
}

func (b *inbox) awaitTaking(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, takePatience)
	defer cancel()
	for ctx.Err() == nil {
		if _, err := b.Stat(name); errors.Is(err, fs.ErrNotExist) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Edit carries out the waiting orders and then a change, in the file itself. It refuses while an exporter runs.
func Edit(path string, change func(*Memory) (changed bool)) error {
	box, err := openInbox(path, true)
	if err != nil {
		return err
	}
	defer box.Close()
	writing, err := box.lock(writingLock, unix.LOCK_EX, lockPatience)
	if err != nil {
		return err
	}
	defer writing.Close()
	alone, err := box.lock(runningLock, unix.LOCK_EX, 0)
	if errors.Is(err, errLocked) {
		return fmt.Errorf("%s: %w", path, errRunning)
	}
	if err != nil {
		return err
	}
	alone.Close()
	return box.rewrite(path, change)
}

func (b *inbox) rewrite(path string, change func(*Memory) (changed bool)) error {
	orders, err := b.orders()
	if err != nil {
		return err
	}
	memory, _, err := readFile(path)
	if err != nil {
		return err
	}
	obeyed := memory.obey(orders)
	if changed := change(memory); changed || len(obeyed) > 0 {
		data, err := encode(memory)
		if err != nil {
			return err
		}
		kept := Kept(path)
		if err := write(path, data); err != nil {
			return err
		}
		_ = os.Chtimes(path, time.Time{}, kept) // The file's time is an exporter's word that its incidents are current.
	}
	b.discard(memory.Obeyed)
	return nil
}
