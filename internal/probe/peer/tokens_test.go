package peer

import (
	"fmt"
	"strings"
	"testing"
)

func TestTokenFiles(t *testing.T) {
	const long = "0123456789abcdef01234567"
	for content, want := range map[string]struct{ tokens, said string }{
		long + "\n#old\n  # since May, by Zoë\n": {"[" + long + "]", "<nil>"},
		long + "\r#old\r":                        {"[" + long + "]", "<nil>"},
		"\r\n#old\r\n" + long:                    {"[" + long + "]", "<nil>"},
		"#" + long + "\n#x" + long:               {"[#" + long + " #x" + long + "]", "<nil>"},
		long + "\nabc":                           {"[]", "line 2: a token under 24 characters"},
		long[1:]:                                 {"[]", "make one with: head -c 32 /dev/urandom | base64"},
		"# to be filled in\n":                    {"[]", "no token"},
		long + " # new":                          {"[]", "line 1: a token is printable ASCII without spaces"},
	} {
		tokens, err := parseTokens(content)
		said := fmt.Sprint(err)
		if fmt.Sprint(tokens) != want.tokens || !strings.Contains(said, want.said) || strings.Contains(said, long[1:]) {
			t.Errorf("%q: got %q and %q, want %v", content, tokens, said, want)
		}
	}
}
