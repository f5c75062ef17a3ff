package table_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/table"
)

func sample() *table.Table {
	t := table.New("PORT", "GB/S", "NEIGHBOR").AlignRight("GB/S")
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
		{"text", sample().Text(), `PORT    GB/S  NEIGHBOR
mlx5_0  -1.5  =cmd|"x"�[2J��
交换机   400  -
`},
		{"markdown", sample().Markdown(), `| PORT | GB/S | NEIGHBOR |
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
		if got := table.EscapeMarkdown(foreign); got != want {
			t.Errorf("EscapeMarkdown(%q) = %q, want %q", foreign, got, want)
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
		if diff := cmp.Diff(want, table.Wrap(foreign, 5)); diff != "" {
			t.Errorf("Wrap(%q) (-want +got):\n%s", foreign, diff)
		}
	}
}

func TestFitWrapsTheWidestColumn(t *testing.T) {
	narrow := table.New("PORT", "LID", "NEIGHBOR")
	narrow.Add("mlx5_0", "", "a switch with a long name")
	narrow.DropEmpty()
	want := []string{"PORT    NEIGHBOR\n", "mlx5_0  a switch\n        with a long\n        name\n"}
	if diff := cmp.Diff(want, narrow.Fit(20)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
