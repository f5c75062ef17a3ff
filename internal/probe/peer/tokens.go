package peer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	maxTokenFile = 4 << 10
	// shortToken is the length below which a token is worth guessing.
	shortToken = 16
)

// tokenFile logs each of a file's warnings when it first applies.
type tokenFile struct {
	path   string
	logger log.Logger
	warned []string
}

func (f *tokenFile) read() ([]string, error) {
	if f.path == "" {
		return nil, nil
	}
	data, err := text.ReadFile(f.path, maxTokenFile)
	if err != nil {
		return nil, fmt.Errorf("token file: %w", err)
	}
	tokens, warnings, err := parseTokens(string(data))
	if err != nil {
		return nil, fmt.Errorf("token file %s: %w", f.path, err)
	}
	for _, warning := range warnings {
		if !slices.Contains(f.warned, warning) {
			_ = level.Warn(f.logger).Log("msg", warning, "file", f.path)
		}
	}
	f.warned = warnings
	return tokens, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseTokens never quotes the file. A line that starts with # is a comment, unless there is no other line,
// because a generated token may start with #. Inner spaces are refused, or a title would become a token that
// anyone can guess.
func parseTokens(content string) (tokens, warnings []string, err error) {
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
			return nil, nil, errors.New("it has comments, but no token")
		case !wellFormed:
			return nil, nil, fmt.Errorf("line %d: a token is printable ASCII without spaces, "+
				"and a comment takes a line of its own that starts with #", i+1)
		default:
			tokens = append(tokens, line)
			if len(line) < shortToken {
				warnings = append(warnings,
					fmt.Sprintf("The token on line %d is short enough to guess. Use at least %d random characters",
						i+1, shortToken))
			}
		}
	}
	if len(tokens) == 0 {
		return nil, nil, errors.New("it is empty")
	}
	return tokens, warnings, nil
}
