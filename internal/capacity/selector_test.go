package capacity

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestParseSelector(t *testing.T) {
	for input, want := range map[string]string{
		``:                                    ``,
		` { } `:                               ``,
		`network="compute"`:                   `network="compute"`,
		`{network = 'compute', a!~"x|y", }`:   `network="compute",a!~"x|y"`,
		"node=~`gpu\\d+`":                     `node=~"gpu\\d+"`,
		`network=compute,node=~gpu0[12].*`:    `network="compute",node=~"gpu0[12].*"`,
		`rail=`:                               `rail=""`,
		`a='it\'s "b"\\'`:                     `a="it's \"b\"\\"`,
		`rack="a,b=\"c\"} or vector(1) # \n"`: `rack="a,b=\"c\"} or vector(1) # \n"`,
	} {
		if got, err := ParseSelector(input); err != nil || got.String() != want {
			t.Errorf("ParseSelector(%s) = %s, %v; want %s", input, got, err, want)
		}
	}
}

func TestParseSelectorRefuses(t *testing.T) {
	for input, want := range map[string]string{
		`compute`:                 `cannot read "compute"`,
		`a="b"} or up{c="d"`:      `cannot read`,
		`a=="b"`:                  `cannot read`,
		`a="b" c="d"`:             `cannot read`,
		`a="unclosed`:             `cannot read`,
		`ib_state_id{a="b"}`:      `cannot read`,
		`node=~"gpu("`:            `value of node: error parsing regexp`,
		`node=~"gpu\d"`:           `value of node: invalid syntax`,
		`a="b",__name__="secret"`: `"__name__" is not a label name`,
	} {
		if _, err := ParseSelector(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseSelector(%s) = %v, want an error with %s", input, err, want)
		}
	}
}

func TestAnyValueSurvivesASelector(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := Selector(rapid.SliceOf(rapid.Custom(func(t *rapid.T) matcher {
			return matcher{
				rapid.StringMatching(`[a-z][a-z0-9_]*`).Draw(t, "label"),
				rapid.SampledFrom([]string{"=", "!="}).Draw(t, "operator"),
				rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("\"'`\\{},\n")))).Draw(t, "value"),
			}
		})).Draw(t, "matchers"))
		if got, err := ParseSelector(want.String()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s came back as %s, %v", want, got, err)
		}
	})
}

func FuzzParseSelector(f *testing.F) {
	f.Add(`{network="compute", node=~'gpu\\d+', rail!=a}`)
	f.Fuzz(func(t *testing.T, input string) {
		first, err := ParseSelector(input)
		if err != nil {
			return
		}
		if second, err := ParseSelector(first.String()); err != nil || !slices.Equal(first, second) {
			t.Errorf("%q is written as %s, which reads as %s, %v", input, first, second, err)
		}
	})
}
