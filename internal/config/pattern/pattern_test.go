package pattern

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestHostLists(t *testing.T) {
	for text, names := range map[string]string{
		"gpu[001-512]":             "gpu001 GPU017 gpu512 gpu3 !gpu513 !gpu17 !gpu0017 !gpu017.example",
		"gpu[009-016]":             "gpu009 gpu010 !gpu008 !gpu9",
		"gpu016,gpu017":            "gpu016 gpu017 !gpu018",
		"a1, rack[1-2]-n[8-10,12]": "a1 rack2-n10 rack1-n12 !rack3-n8 !rack1-n11",
		"gpu[0-9]+|login.*":        "gpu12345 login2 !gpu",
		"n[1-2][0-9]":              "n10 n29 !n30",
	} {
		p, err := new(Set).Hosts(text)
		harness.Must(t, err)
		for name := range strings.FieldsSeq(names) {
			if name, absent := strings.CutPrefix(name, "!"); p.Matches(name) == absent {
				t.Errorf("%s matches %s: %t", text, name, absent)
			}
		}
	}
	if p, _ := new(Set).Expression("mlx5_0,mlx5_1"); p.Matches("mlx5_0") {
		t.Error("a list matched where only an expression is taken")
	}
}

func TestWhateverMatchedAsAnAnchoredExpressionStillDoes(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "B", "1", ".", "[a-b1]", "[01-2]", "|", "*", "+?", "?", "{2}", "{0,3}", "{0,70}", "{70}", "{3,99}", "(", ")", "(a|ab)", "^", "$", ","})
	property.Check(t, func(t *rapid.T) {
		text, name := strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "pieces"), ""), rapid.StringMatching(`[abA12,]{0,4}`).Draw(t, "name")
		_, invalid := regexp.Compile(text)
		set := &Set{}
		p, err := set.Expression(text)
		if (err != nil) != (invalid != nil) {
			t.Fatalf("got %v, want %v", err, invalid)
		}
		if err != nil {
			return
		}
		hosts, _ := set.Hosts(text)
		saved := &Pattern{}
		if err := saved.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		want := regexp.MustCompile("(?i)^(?:" + text + ")$").MatchString(name)
		if p.Matches(name) != want || saved.Matches(name) != want || want && !hosts.Matches(name) {
			t.Fatalf("want %t", want)
		}
		exact, _ := CaseSensitive(text)
		if want := regexp.MustCompile("^(?:" + text + ")$").MatchString(name); exact.Matches(name) != want {
			t.Fatalf("want %t where case counts", want)
		}
	})
}

func TestLimits(t *testing.T) {
	if _, err := new(Set).Expression(strings.Repeat("x{0,1000}", 51)); err == nil {
		t.Error("one pattern has no limit")
	}
	for _, text := range []string{"x{1000}", `\pL{10}`} {
		set := &Set{steps: maxSetSteps - 1500}
		for range 2 { // An expression that is repeated counts once.
			_, err := set.Expression(text)
			harness.Must(t, err)
		}
		if _, err := set.Hosts(text + "y"); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWhatAWildcardMeant(t *testing.T) {
	for text, want := range map[string]string{
		"mlx5_*": "mlx5_.*", "gpu*|cpu*": "gpu.*|cpu.*", "0000:*:00.0": "0000:.*:00.0", "rack-*-n1": "rack-.*-n1",
		"mlx5_.*": "", `mlx5_\d*`: "", "gpu0*1": "", "[a-z]*": "", "(ab)*": "",
	} {
		if got := intended(text); got != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}
