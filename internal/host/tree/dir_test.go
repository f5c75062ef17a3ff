package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestReadsAreFreshWithAndWithoutSpareDescriptors(t *testing.T) {
	for _, spare := range []int64{1, 0} {
		root := t.TempDir()
		dir, err := OpenDir(root, Options{})
		if err := errors.Join(err, os.WriteFile(filepath.Join(root, "counter"), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		dir.spare.Store(spare)
		file, err := dir.Open("counter")
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"100", "7"} {
			if err := os.WriteFile(filepath.Join(root, "counter"), []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
			if got, err := file.Read(make([]byte, PageSize)); string(got) != want {
				t.Errorf("%d spare: read %q, %v; want %q", spare, got, err, want)
			}
		}
		if file.Close(); dir.spare.Load() != spare {
			t.Errorf("%d spare became %d", spare, dir.spare.Load())
		}
	}
}

func TestOnlyTheRealSysfsAsksTheKernelAboutInterfaces(t *testing.T) {
	copied, _ := OpenDir(t.TempDir(), Options{})
	if _, err := ReadText(copied, AddressesDir+"/lo"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a copy of sysfs answered for this machine's interface: %v", err)
	}
	copied.live = true
	text, err := ReadText(copied, AddressesDir+"/lo")
	if count, _ := strconv.Atoi(text); count < 1 {
		t.Errorf("loopback has %q addresses, %v", text, err)
	}
}
