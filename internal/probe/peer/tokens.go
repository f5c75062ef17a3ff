package peer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	maxTokenFile = 4 << 10
	// minToken is the least number of characters in a token. Whoever sees a handshake can test guesses offline,
	// and so many random characters hold 96 bits even in hex.
	minToken = 24
)

// tokenFile derives keys only when the file's content has changed.
type tokenFile struct {
	path    string
	content string
	keys    []*tokenKey
}

func (f *tokenFile) read() ([]*tokenKey, error) {
	if f.path == "" {
		return nil, nil
	}
	data, err := text.ReadFile(f.path, maxTokenFile)
	if err != nil {
		return nil, fmt.Errorf("token file: %w", err)
	}
	if f.keys != nil && string(data) == f.content {
		return f.keys, nil
	}
	tokens, err := parseTokens(string(data))
	if err != nil {
		return nil, fmt.Errorf("token file %s: %w", f.path, err)
	}
	keys := make([]*tokenKey, len(tokens))
	for i, token := range tokens {
		if keys[i], err = deriveKey(token); err != nil {
			return nil, fmt.Errorf("token file %s: %w", f.path, err)
		}
	}
	f.content = string(data)
	f.keys = keys
	return keys, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseTokens never quotes the file. A line that starts with # is a comment, unless there is no other line,
// because a generated token may start with #. Inner spaces are refused, or a title would become a token that
// anyone can guess.
func parseTokens(content string) (tokens []string, err error) {
	lines := strings.Split(lineEnds.Replace(content), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	hasComments := slices.ContainsFunc(lines, func(line string) bool { return line != "" && line[0] != '#' })
	for i, line := range lines {
		wellFormed := !strings.ContainsFunc(line, func(r rune) bool { return r <= ' ' || r > '~' })
		switch {
		case line == "":
		case line[0] == '#' && hasComments:
		case !wellFormed && line[0] == '#':
			return nil, errors.New("it has comments, but no token")
		case !wellFormed:
			return nil, fmt.Errorf("line %d: a token is printable ASCII without spaces, "+
				"and a comment takes a line of its own that starts with #", i+1)
		case len(line) < minToken:
			return nil, fmt.Errorf("line %d: a token under %d characters is short enough to guess; "+
				"make one with: head -c 32 /dev/urandom | base64", i+1, minToken)
		default:
			tokens = append(tokens, line)
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("it is empty")
	}
	return tokens, nil
}
