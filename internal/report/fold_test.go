package report

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestHostList(t *testing.T) {
	names := []string{"gpu003", "gpu001", "login", "gpu002", "gpu010", "r1n9.hpc", "r1n10.hpc", "r1n11.hpc", "[::1]:9", "n1:80", "n2:80"}
	if got, want := hostList(names), "gpu[001-003,010], login, r1n9.hpc, r1n[10-11].hpc, [::1]:9, n[1-2]:80"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHostListCanBeGivenBackToHosts(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`(gpu|r[12]n)0?[0-9]{0,2}(-ib|-c0[12])?(:80)?`), 1, 60).Draw(t, "names")
		want, _ := hostlist.ParseHosts(1, names...)
		got, err := hostlist.ParseHosts(1, hostList(names))
		slices.Sort(want)
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s gives %v, %v; want %v", hostList(names), got, err, want)
		}
	})
}

func TestHostListFoldsAtTheNumberThatDiffers(t *testing.T) {
	names := []string{"a08-p1-dgx-04-c01", "a08-p1-dgx-05-c01", "a08-p1-dgx-06-c01", "a09-p1-dgx-01-c01"}
	if got, want := hostList(names), "a08-p1-dgx-[04-06]-c01, a09-p1-dgx-01-c01"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
