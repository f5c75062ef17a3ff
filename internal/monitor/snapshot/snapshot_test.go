package snapshot_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func all(string) bool { return true }

func parse(t *testing.T, data string) *tree.Archive {
	t.Helper()
	archive, err := tree.ParseArchive([]byte(data))
	harness.Must(t, err)
	return archive
}

func fixture(t *testing.T, name string) *tree.Archive {
	t.Helper()
	archive, err := tree.ReadArchive(harness.Fixture(t, name))
	harness.Must(t, err)
	return archive
}

func take(t *testing.T, files tree.Tree, options snapshot.Options) string {
	t.Helper()
	if options.Allows == nil {
		options.Allows = all
	}
	data, err := snapshot.Take(t.Context(), files, options)
	harness.Must(t, err)
	return string(data)
}

func read(t *testing.T, files tree.Tree, allows func(string) bool) *host.Host {
	t.Helper()
	reader := sysfs.NewReader(files, allows)
	defer reader.Close()
	reading, err := reader.Read(t.Context(), sysfs.Everything)
	harness.Must(t, err)
	return reading
}

func wantSame(t *testing.T, want, got *host.Host, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.IgnoreFields(host.Device{}, "ReadAt"))...); diff != "" {
		t.Errorf("the replay differs (-want +got):\n%s", diff)
	}
}

func wantLines(t *testing.T, archive string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(archive, "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, archive)
		}
	}
}

// Every host metric is a function of the reading that is compared here.
func TestEveryFixtureReplaysToTheSameReading(t *testing.T) {
	paths, _ := filepath.Glob(harness.Fixture(t, "*"))
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			original := fixture(t, name)
			want := read(t, original, all)
			wantSame(t, want, read(t, parse(t, take(t, original, snapshot.Options{})), all))
			wantSame(t, want, read(t, parse(t, take(t, original, snapshot.Options{Anonymize: true})), all),
				cmpopts.IgnoreFields(host.Identity{}, "NodeGUID", "SystemGUID", "Description"), cmpopts.IgnoreFields(host.Port{}, "GUID"))
		})
	}
}

func TestFailedReadsAreSavedAndUnreadFilesAreNot(t *testing.T) {
	saved := take(t, parse(t, `-- class/infiniband/mlx5_0/ --
vpd = secret
-- class/infiniband/mlx5_0/ports/1/ --
state = 4: ACTIVE
rate ! EINVAL
-- class/infiniband/mlx5_0/ports/1/counters/ --
symbol_error = N/A (no PMA)
link_downed ! EAGAIN
`), snapshot.Options{Node: "gpu001"})
	wantLines(t, saved, "name = gpu001", "rate ! EINVAL", "link_downed ! EAGAIN", "symbol_error = N/A (no PMA)")
	if strings.Contains(saved, "secret") {
		t.Errorf("a file that the exporter never reads is in:\n%s", saved)
	}
}

func TestAnExcludedDeviceIsNotReadAndDoesNotSeemLost(t *testing.T) {
	original, allows := fixture(t, "gpu-node"), func(device string) bool { return device != "mlx5_4" }
	saved := take(t, original, snapshot.Options{Allows: allows})
	if strings.Contains(saved, "mlx5_4/") {
		t.Errorf("mlx5_4 was read:\n%s", saved)
	}
	wantSame(t, read(t, original, allows), read(t, parse(t, saved), all))
}

func TestACopyWithLinksThatLeaveIt(t *testing.T) {
	root, elsewhere := harness.Unpack(t, "qdr-node"), filepath.Join(t.TempDir(), "ports")
	ports, driver := root+"/class/infiniband/mlx4_0/ports", root+"/class/infiniband/mlx4_0/device/driver"
	harness.Must(t, errors.Join(os.Rename(ports, elsewhere), os.Symlink(elsewhere, ports), os.Remove(driver), os.Symlink("/absent/drivers/mlx4_core", driver)))
	original, err := tree.OpenDir(root, tree.Options{})
	harness.Must(t, err)
	replayed := read(t, parse(t, take(t, original, snapshot.Options{})), all)
	wantSame(t, read(t, original, all), replayed, cmpopts.IgnoreFields(host.Host{}, "Uptime"))
	if device := replayed.Devices[0]; device.Driver != "mlx4_core" || len(device.Ports) != 1 || !replayed.Uptime.OK {
		t.Errorf("got %+v, up for %v", device, replayed.Uptime)
	}
}

// sticky blocks every call on one path, until its channel is closed.
type sticky struct {
	tree.Tree
	path    string
	release chan struct{}
}

func (s sticky) wait(name string) {
	if strings.HasSuffix(name, s.path) {
		<-s.release
	}
}

func (s sticky) Open(name string) (tree.File, error) { s.wait(name); return s.Tree.Open(name) }
func (s sticky) List(dir string) ([]string, error)   { s.wait(dir); return s.Tree.List(dir) }

func TestAStuckDeviceIsSavedAsStuck(t *testing.T) {
	original := fixture(t, "gpu-node")
	for path, line := range map[string]string{"mlx5_1/ports/1/rate": "rate ! HANG", "mlx5_1/ports/1/counters": "state ! HANG"} {
		synctest.Test(t, func(t *testing.T) {
			files := sticky{original, path, make(chan struct{})}
			defer close(files.release)
			saved := take(t, files, snapshot.Options{})
			wantLines(t, saved, line, "node_desc = gpu001 mlx5_1", "rate = 100 Gb/sec (2X HDR)")
			if count := strings.Count(saved, "HANG"); count != 1 {
				t.Errorf("%d reads hang, want 1", count)
			}
		})
	}
}

func TestAnonymize(t *testing.T) {
	saved := take(t, parse(t, `-- class/infiniband/mlx5_0/ --
node_guid = 0c42:a103:00b2:c3d4
sys_image_guid = 0C42:A103:00B2:C3D4
node_desc = rack7.secret.example HCA-1
-- class/infiniband/mlx5_0/ports/1/gids/ --
0 = fec0:0000:0000:beef:0c42:a103:00b2:c3d4
-- class/infiniband/mlx5_0/ports/2/gids/ --
0 = fe80:0000:0000:0000:0c42:a103:00b2:c3d5
-- class/infiniband/mlx5_0/ports/3/gids/ --
0 = 0000:0000:0000:0000:0000:ffff:0a0b:0c0d
-- devices/7f1c2a9e-0c42-4d5b-9e0f-a10300b2c3d4/rocex0c42a1fffeb2c3d4/ --
node_guid = 0000:0000:0000:0000
parent = enx0c42a1b2c3d4
-- class/infiniband/ --
rocex0c42a1fffeb2c3d4 -> ../../devices/7f1c2a9e-0c42-4d5b-9e0f-a10300b2c3d4/rocex0c42a1fffeb2c3d4
-- class/infiniband/rocex0c42a1fffeb2c3d4/ports/1/ --
state = 4: ACTIVE
-- class/infiniband/rxe_enx0c42a1b2c3d4/ports/1/ --
state = 4: ACTIVE
-- class/infiniband/usnicx0c42a1fffeb2c3d4/ports/1/ --
state = 4: ACTIVE
-- class/net/enx0c42a1b2c3d4/ --
mtu = 9000
`), snapshot.Options{Node: "gpu001.secret.example", Anonymize: true})
	for _, secret := range []string{"0c42", "c3d4", "beef", "0a0b", "secret", "rack7", "gpu001", "7f1c2a9e"} {
		if strings.Contains(strings.ToLower(saved), secret) {
			t.Errorf("%s is still in:\n%s", secret, saved)
		}
	}
	wantLines(t, saved, "name = anonymous", "node_desc = anonymous mlx5_0",
		"node_guid = 02a0:0000:0000:0001", "sys_image_guid = 02a0:0000:0000:0001", "node_guid = 0000:0000:0000:0000",
		"0 = 2001:0db8:0000:0001:02a0:0000:0000:0001", "0 = fe80:0000:0000:0000:02a0:0000:0000:0002", "0 = 0000:0000:0000:0000:0000:ffff:c612:0001")
	if netdev := read(t, parse(t, saved), all).Devices[1].Ports[0].Netdev; netdev.MTU.Value != 9000 {
		t.Errorf("the renamed interface was not found again: %+v", netdev)
	}
}
