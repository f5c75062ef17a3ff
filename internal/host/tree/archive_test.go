package tree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

const sample = `ib_exporter archive v1
-- class/infiniband/ --
mlx5_0 -> ../../devices/card/mlx5_0

-- class/infiniband/mlx5_0/ --
# A comment.
state = 4: ACTIVE
"RNR sent" = 2
empty = ""
rate ! EINVAL
-- class/infiniband/mlx5_0/uevent --
A=1
B=2
`

func TestArchiveAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":               sample,
		"CRLF and BOM":        "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"no trailing newline": strings.TrimSpace(sample),
	} {
		path := filepath.Join(t.TempDir(), "host.txtar")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		archive, err := Open(path, Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for file, want := range map[string]string{"state": "4: ACTIVE", "RNR sent": "2", "empty": "", "uevent": "A=1\nB=2"} {
			if got, err := ReadText(archive, "devices/card/mlx5_0/"+file); got != want || err != nil {
				t.Errorf("%s: %s is %q, %v; want %q", name, file, got, err, want)
			}
		}
		if _, err := ReadText(archive, "class/infiniband/mlx5_0/rate"); !errors.Is(err, syscall.EINVAL) {
			t.Errorf("%s: rate gave %v, want EINVAL", name, err)
		}
	}
}

func TestArchiveRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"just words\n":                               "neither a directory nor",
		"ib_exporter archive v2\n":                   "needs a newer",
		"-- ../etc/passwd --\nx\n":                   "outside",
		"-- /etc/passwd --\nx\n":                     "outside",
		"-- a/../../b/ --\n":                         "outside",
		"-- a/ --\n../../b = 1\n":                    "outside",
		"-- a/ --\nb -> /etc\n":                      "outside",
		"-- a/ --\nb -> ../../etc\n":                 "outside",
		"-- a/b/ --\nup -> ../..\nout -> up/..\n":    "outside",
		"-- a/ --\nb -> c\nc -> b\n":                 "too many levels",
		"-- a/ --\nb = 1\n-- a/b/ --\n":              "both a directory and a file",
		"-- a/ --\nb ! EWHAT\n":                      "neither an errno",
		"-- a/ --\nb 1\n":                            "want NAME = VALUE",
		"-- " + strings.Repeat("a/", 100) + " --\n":  "limit",
		"-- a/ --\nb -> " + strings.Repeat("c", 2e3): "limit",
	} {
		if _, err := ParseArchive([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func TestOversizedArchiveIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(path, []byte(sample), 0o600), os.Truncate(path, MaxArchiveBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadArchive(path); err == nil || !strings.Contains(err.Error(), fmt.Sprint(MaxArchiveBytes)) {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestAnyNameAndContentSurviveFormatting(t *testing.T) {
	awkward := rapid.OneOf(rapid.String(), rapid.StringMatching("[-#\"'` =>!\r\nab]{1,6}"),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(raw []byte) string { return string(raw) }))
	name := awkward.Filter(func(s string) bool {
		return s != "" && s != "." && s != ".." && !strings.Contains(s, "/") && len(s) < 200
	})
	property.Check(t, func(t *rapid.T) {
		archive, dir := &Archive{}, name.Draw(t, "dir")
		for _, file := range rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "files") {
			entry := rapid.SampledFrom([]Entry{
				{Kind: Value, Text: awkward.Draw(t, "text")}, {Kind: Value, Text: awkward.Draw(t, "line") + "\n"},
				{Kind: Link, Text: "../elsewhere/" + name.Draw(t, "target")}, {Kind: Failure, Errno: syscall.EAGAIN}, {Kind: Hang}, {Kind: Directory},
			}).Draw(t, "entry")
			entry.Path = "top/" + dir + "/" + file
			if err := archive.Add(entry); err != nil {
				t.Fatal(err)
			}
		}
		if err := readsBack(archive); err != nil {
			t.Fatal(err)
		}
	})
}

func readsBack(archive *Archive) error {
	again, err := ParseArchive(archive.Format(""))
	if err != nil {
		return err
	}
	if diff := cmp.Diff(archive.Entries(), again.Entries(), cmpopts.EquateEmpty()); diff != "" {
		return errors.New(diff)
	}
	return nil
}

func FuzzParseArchive(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		if archive, err := ParseArchive(data); err == nil {
			if err := readsBack(archive); err != nil {
				t.Fatal(err)
			}
		}
	})
}
