//go:build system

package system

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// deafFile's reads ignore every signal, as a driver's wait for its firmware does.
type deafFile struct {
	fs.Inode
	released <-chan struct{}
}

func (*deafFile) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_DIRECT_IO, fs.OK
}

func (f *deafFile) Read(context.Context, fs.FileHandle, []byte, int64) (fuse.ReadResult, syscall.Errno) {
	<-f.released
	return nil, syscall.EIO
}

// hangUntilTheEnd makes path a link to a deafFile.
func hangUntilTheEnd(t *testing.T, path string) {
	t.Helper()
	dir, root := t.TempDir(), &fs.Inode{}
	options := &fs.Options{OnAdd: func(ctx context.Context) {
		root.AddChild("deaf", root.NewPersistentInode(ctx, &deafFile{released: t.Context().Done()}, fs.StableAttr{}), false)
	}}
	options.DirectMountStrict = true
	if _, err := fs.Mount(dir, root, options); err != nil {
		t.Fatalf("mount with FUSE, which needs root and /dev/fuse: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	harness.Must(t, errors.Join(os.Remove(path), os.Symlink(filepath.Join(dir, "deaf"), path)))
}

func TestCommandsReturnWhileAReadCannotBeKilled(t *testing.T) {
	root := harness.Unpack(t, "qdr-node")
	harness.SetFile(t, root+"/state.json", `{"version": 1}`)
	harness.SetFile(t, root+"/token", "a-token-for-this-test-only")
	hangUntilTheEnd(t, root+"/class/infiniband/mlx4_0/ports/1/rate")
	for _, test := range []struct {
		command, argument, want string
		code                    int
	}{
		{"check", "--quiet", "device_unresponsive", 2},
		{"snapshot", "-", "\nrate ! HANG\n", 0},
		{"fabric", "links", "does not respond", 3},
		{"forget", "--missing", "Nothing", 0},
		{"probe", "--probe.token-file=" + root + "/token " + harness.FreeAddress(t), "", 3},
	} {
		command := exec.Command(harness.Binary(t), append(strings.Fields(test.command+" "+test.argument), "--path.sysfs="+root, "--state.file="+root+"/state.json")...)
		printed := make(chan []byte, 1)
		go func() {
			output, _ := command.CombinedOutput()
			printed <- output
		}()
		select {
		case output := <-printed:
			if code := command.ProcessState.ExitCode(); code != test.code || !strings.Contains(string(output), test.want) {
				t.Errorf("%s exits %d with:\n%s", test.command, code, output)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%s has not returned", test.command)
		}
	}
}
