// Package pattern matches whole names against what an operator typed.
package pattern

import (
	"regexp"
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// anyCase makes a regular expression match in any letter case.
const anyCase = "(?i)"

// Pattern is safe for concurrent use. The nil Pattern matches everything.
type Pattern struct {
	text string
	// hosts is empty unless the text is a host list.
	hosts hostlist.Names
	// expression is nil for a host list that is no regular expression.
	expression func() *regexp.Regexp
}

// CaseSensitive takes a regular expression in which letter case counts.
func CaseSensitive(text string) (*Pattern, error) {
	if _, err := check("", text); err != nil {
		return nil, err
	}
	return &Pattern{text: text, expression: compiledOnce(text)}, nil
}

// compile takes an expression that check has passed. It asks for the longest match rather than anchoring the
// expression, since regexp compiles an anchored one a second time, into far more memory.
func compile(expression string) *regexp.Regexp {
	compiled := regexp.MustCompile(expression)
	compiled.Longest()
	return compiled
}

func compiledOnce(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return compile(expression) })
}

// Matches reports whether the pattern matches all of name.
func (p *Pattern) Matches(name string) bool {
	if p == nil || p.hosts.Has(name) {
		return true
	}
	if p.expression == nil {
		return false
	}
	span := p.expression().FindStringIndex(name)
	return span != nil && span[0] == 0 && span[1] == len(name)
}

// String is the text as it was typed.
func (p *Pattern) String() string { return p.text }

// MarshalText is for snapshots.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// UnmarshalText takes a regular expression from a snapshot. No Set limits those, so each is compiled
// for one match and not kept.
func (p *Pattern) UnmarshalText(text []byte) error {
	*p = Pattern{text: string(text)}
	if _, err := regexp.Compile(anyCase + p.text); err != nil {
		return err
	}
	p.expression = func() *regexp.Regexp { return compile(anyCase + p.text) }
	return nil
}
