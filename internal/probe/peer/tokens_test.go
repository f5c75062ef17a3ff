package peer

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestTokenFiles(t *testing.T) {
	const long = "0123456789abcdef"
	for content, want := range map[string]struct{ tokens, said string }{
		long + "\n#old\n  # since May, by Zoë\n": {"[" + long + "]", ""},
		long + "\r#old\r":                        {"[" + long + "]", ""},
		"\r\n#old\r\n" + long:                    {"[" + long + "]", ""},
		"#" + long + "\n#x" + long:               {"[#" + long + " #x" + long + "]", ""},
		long + "\nabc":                           {"[" + long + " abc]", "line 2 is short"},
		"# to be filled in\n":                    {"[]", "no token"},
		long + " # new":                          {"[]", "line 1: a token is printable ASCII without spaces"},
	} {
		tokens, warnings, err := parseTokens(content)
		if err != nil {
			warnings = []string{err.Error()}
		}
		said := strings.Join(warnings, "\n")
		if fmt.Sprint(tokens) != want.tokens || !strings.Contains(said, want.said) || want.said == "" && said != "" || strings.Contains(said, long) {
			t.Errorf("%q: got %q and %q, want %v", content, tokens, said, want)
		}
	}
}

func TestAShortTokenIsWarnedOfOnce(t *testing.T) {
	var logged bytes.Buffer
	credentials, err := LoadCredentials(Files{Token: writeFile(t, t.TempDir(), "token", "abc")}, log.NewLogfmtLogger(&logged))
	harness.Must(t, err)
	if token := credentials.token(); token != "abc" || strings.Count(logged.String(), "short") != 1 {
		t.Errorf("token %q, log %q", token, &logged)
	}
}
