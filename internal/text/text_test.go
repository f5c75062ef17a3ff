package text_test

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestCompareSortsAsPeopleCount(t *testing.T) {
	sorted := []string{"", "gpu", "gpu09", "gpu9", "gpu10", "ibp9s0", "ibp10s0", "mlx5_2", "mlx5_10", "mlx5_bond_0"}
	if !slices.IsSortedFunc(sorted, text.Compare) {
		t.Errorf("got %q", slices.SortedFunc(slices.Values(sorted), text.Compare))
	}
}

func TestCompareIsATotalOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[ab01-9._]{0,5}`), 2, 12).Draw(t, "names")
		slices.SortFunc(names, text.Compare)
		for i, a := range names {
			for j, b := range names {
				if order := text.Compare(a, b); a != b && order != cmp.Compare(i, j) {
					t.Fatalf("%q against %q is %d in %q", a, b, order, names)
				}
			}
		}
	})
}

func TestWords(t *testing.T) {
	for _, test := range [][2]string{
		{text.Counted(1, "host"), "1 host"}, {text.Counted(0, "switch"), "0 switches"}, {text.Counted(3, "loss"), "3 losses"},
		{text.Join("; ", "", "a", "", "b"), "a; b"},
		{text.List([]string{"a"}, 2), "a"}, {text.List([]string{"a", "b", "c"}, 3), "a, b and c"}, {text.List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}
