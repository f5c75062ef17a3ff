package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func readNames(t *testing.T, content string) (Names, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadNames(path)
}

func (n Names) all() map[link.GUID]string { return n }

func TestTheLimitOfNames(t *testing.T) {
	var content strings.Builder
	for guid := range maxNames + 1 {
		fmt.Fprintf(&content, "0x%x a\n", guid)
	}
	if _, err := parseNames(content.String()); err == nil || !strings.Contains(err.Error(), "line 200001: more than") {
		t.Errorf("got %v", err)
	}
}

func TestReadNames(t *testing.T) {
	got, err := readNames(t, "\ufeff# Spines\r\n\r\n"+
		"0x0002c90300000001 \"spine #1 (rack 3)\" # top\r\n"+
		"  0X2C9030000000A\tleaf one # no quotes\r\n"+
		"0x0002c90300000001 \"second thoughts\"\r\n"+
		"0x0002c90300000002\r"+
		"0x0002c90300000003 \"bell\a\"")
	want := map[link.GUID]string{0x0002c90300000001: "spine #1 (rack 3)", 0x0002c9030000000a: "leaf one", 0x0002c90300000003: "bell\ufffd"}
	if diff := cmp.Diff(want, got.all()); err != nil || diff != "" {
		t.Errorf("error %v; names (-want +got):\n%s", err, diff)
	}
}

func TestReadNamesNamesTheFault(t *testing.T) {
	for content, want := range map[string]string{
		"0x1 \"a\"\nleaf 0x2\n":       `line 2: "leaf" is not a GUID`,
		"0002000300000001 \"a\"":      `line 1: "0002000300000001" is not a GUID`,
		"0x10002c90300000001 \"a\"":   "line 1:",
		"# names\r0x1 \"a\"\rb 0x2\r": `line 3: "b" is not a GUID`,
	} {
		if _, err := readNames(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestNamesRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.Uint64(), rapid.StringMatching(`[!#-~]([ !#-~]{0,20}[!#-~])?`)).Draw(t, "names")
		format := rapid.SampledFrom([]string{"0x%016x \"%s\"\n", "\t0X%X\t\"%s\" # note\r\n\r\n"}).Draw(t, "format")
		var content strings.Builder
		for guid, name := range want {
			fmt.Fprintf(&content, format, guid, name)
		}
		got, err := parseNames(content.String())
		for guid, name := range want {
			if err != nil || got.Of(link.GUID(guid)) != name {
				t.Fatalf("%#x is %q, want %q; error %v", guid, got.Of(link.GUID(guid)), name, err)
			}
		}
	})
}

func FuzzNames(f *testing.F) {
	f.Add("# c\n0x1 \"a\"\n0x2 b # c")
	f.Fuzz(func(t *testing.T, content string) {
		names, _ := parseNames(content)
		for _, name := range names.all() {
			if name == "" || name != text.Printable(name) {
				t.Fatalf("name %q", name)
			}
		}
	})
}
