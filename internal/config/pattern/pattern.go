// Package pattern matches whole names against what an operator typed.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// anyCase makes a regular expression match in any letter case.
const anyCase = "(?i)"

// Pattern is safe for concurrent use. The nil Pattern matches everything.
type Pattern struct {
	text string
	// hosts is empty unless the text is a host list.
	hosts hostlist.Names
	// matchesExpression is nil for a host list that is no regular expression.
	matchesExpression func(name string) bool
}

// CaseSensitive takes a regular expression in which letter case counts.
func CaseSensitive(text string) (*Pattern, error) {
	if _, err := parse(text); err != nil {
		return nil, err
	}
	matches, err := compile(text)
	return &Pattern{text: text, matchesExpression: matches}, err
}

// parse explains the error that a shell's wildcard causes.
func parse(text string) (*syntax.Regexp, error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	failure, failed := errors.AsType[*syntax.Error](err)
	if failed && failure.Code == syntax.ErrMissingRepeatArgument && strings.Contains(text, "*") {
		return nil, fmt.Errorf(`%w; this is a regular expression, in which ".*" stands for any text`, err)
	}
	return parsed, err
}

// compile returns a test of whole names. It takes the longest match rather than anchoring the expression,
// since regexp compiles an anchored one a second time, into far more memory.
func compile(expression string) (func(name string) bool, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	compiled.Longest()
	return func(name string) bool {
		span := compiled.FindStringIndex(name)
		return span != nil && span[0] == 0 && span[1] == len(name)
	}, nil
}

// Matches reports whether the pattern matches all of name.
func (p *Pattern) Matches(name string) bool {
	if p == nil || p.hosts.Has(name) {
		return true
	}
	return p.matchesExpression != nil && p.matchesExpression(name)
}

// String is the text as it was typed.
func (p *Pattern) String() string { return p.text }

// MarshalText is for snapshots.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// UnmarshalText takes a regular expression from a snapshot. No Set limits those, so each is compiled
// for one match and not kept.
func (p *Pattern) UnmarshalText(text []byte) error {
	*p = Pattern{text: string(text)}
	p.matchesExpression = func(name string) bool {
		matches, err := compile(anyCase + p.text)
		return err == nil && matches(name)
	}
	_, err := parse(p.text)
	return err
}
