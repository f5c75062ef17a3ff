package render

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func sample() *Table {
	t := NewTable("PORT", "GB/S", "NEIGHBOR").AlignRight("GB/S")
	t.Add("mlx5_0", "-1.5", "=cmd|\"x\"\x1b[2J\n\xff")
	t.Add("交换机", "400")
	return t
}

func TestFormats(t *testing.T) {
	var csv strings.Builder
	if err := sample().WriteCSV(&csv); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, got, want string }{
		{"text", asText(sample(), math.MaxInt), `PORT    GB/S  NEIGHBOR
mlx5_0  -1.5  =cmd|"x"�[2J��
交换机   400  -
`},
		{"markdown", sample().markdown(), `| PORT | GB/S | NEIGHBOR |
| --- | ---: | --- |
| mlx5_0 | -1.5 | =cmd\|"x"�\[2J�� |
| 交换机 | 400 |  |
`},
		{"csv", csv.String(), `PORT,GB/S,NEIGHBOR
mlx5_0,-1.5,"'=cmd|""x""�[2J��"
交换机,400,
`},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestEscapeMarkdown(t *testing.T) {
	for foreign, want := range map[string]string{
		"mlx5_0 port 1":     "mlx5_0 port 1",
		"_a_ __b__ *c*":     `\_a\_ \_\_b\_\_ \*c\*`,
		"<img src=x> &amp;": "&lt;img src=x&gt; &amp;amp;",
		"![a](b) `c` \\|":   "!\\[a\\](b) \\`c\\` \\\\\\|",
	} {
		if got := escapeMarkdown(foreign); got != want {
			t.Errorf("escapeMarkdown(%q) = %q, want %q", foreign, got, want)
		}
	}
}

func TestWrap(t *testing.T) {
	for foreign, want := range map[string][]string{
		"":                nil,
		"a `b c` d":       {"a", "`b c`", "d"},
		"`ab cd ef`":      {"`ab", "cd", "ef`"},
		"ab cd  ef":       {"ab cd", "ef"},
		"a bcdefghijkl m": {"a", "bcdef", "ghijk", "l m"},
		"交换机 \x1b":        {"交换", "机 �"},
	} {
		if diff := cmp.Diff(want, Wrap(foreign, 5)); diff != "" {
			t.Errorf("Wrap(%q) (-want +got):\n%s", foreign, diff)
		}
	}
}

func TestFitWrapsTheWidestColumn(t *testing.T) {
	narrow := NewTable("PORT", "LID", "NEIGHBOR")
	narrow.Add("mlx5_0", "", "a switch with a long name")
	narrow.DropEmpty()
	want := "PORT    NEIGHBOR\nmlx5_0  a switch\n        with a long\n        name\n"
	if diff := cmp.Diff(want, asText(narrow, 20)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func asText(t *Table, columns int) string {
	return strings.Join(slices.Concat(t.fit(columns)...), "\n") + "\n"
}

func TestALongNameGetsALineToItself(t *testing.T) {
	ports := NewTable("PORT", "STATE", "RATE", "NETDEV")
	ports.Add("mlx5_0:1", "ACTIVE, LinkUp", "400 Gb/s", "ib0")
	ports.Add("a_device_with_a_very_long_name_indeed:1", "DOWN", "", "ib1")
	const want = `PORT      STATE           RATE      NETDEV
mlx5_0:1  ACTIVE, LinkUp  400 Gb/s  ib0
a_device_with_a_very_long_name_indeed:1
          DOWN            -         ib1
`
	if diff := cmp.Diff(want, asText(ports, 44)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnyTableFitsAndCutsNoWord(t *testing.T) {
	const room = 60
	cell := rapid.StringMatching(`([a-z]{1,60}( [a-z]{1,12}){0,5})?`)
	property.Check(t, func(t *rapid.T) {
		table := NewTable("A", "B", "C", "D", "E")
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 5, 5), 1, 4).Draw(t, "rows")
		for _, cells := range rows {
			table.Add(cells...)
		}
		written := asText(table, room)
		for line := range strings.Lines(written) {
			if len(line) > room+1 {
				t.Fatalf("too wide:\n%s", written)
			}
		}
		for _, word := range strings.Fields(strings.Join(slices.Concat(rows...), " ")) {
			if !slices.Contains(strings.Fields(written), word) {
				t.Fatalf("%s is cut in:\n%s", word, written)
			}
		}
	})
}
