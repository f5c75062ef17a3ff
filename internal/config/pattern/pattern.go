// Package pattern matches whole names against what an operator typed, in any letter case.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// A compiled expression takes 40 bytes an instruction, and a counted repeat
// multiplies them: the 11 bytes of "[a-z]{1000}" are a thousand.
const (
	maxInstructions = 100_000
	// longestName is Linux's limit on the names of hosts and devices. No repeat needs to count further.
	longestName = 64
	// keptInstructions bounds what the patterns of one Set keep compiled.
	keptInstructions = 200_000
	// overhead is what any compiled expression costs, in instructions.
	overhead = 16
	// maxAnswers bounds how many results a pattern caches when it is not kept compiled.
	maxAnswers = 64
)

// Pattern is safe for concurrent use. The nil Pattern matches everything.
type Pattern struct {
	text string
	// expression is false for a host list that is no regular expression.
	expression bool
	hostList   bool
	// shortest is the length of the shortest name that the expression matches.
	shortest int
	// repeatsFar is true if it has a repeat that counts beyond longestName.
	repeatsFar bool
	keep       bool

	mu       sync.Mutex
	compiled *regexp.Regexp
	answers  map[string]bool
}

// Set makes the patterns of one file, which share a budget of memory. The zero Set is ready.
type Set struct {
	made map[key]*Pattern
	kept int
}

type key struct {
	text  string
	hosts bool
}

// Expression takes a regular expression.
func (s *Set) Expression(text string) (*Pattern, error) { return s.make(key{text, false}) }

// Hosts takes a regular expression or a host list such as "gpu[001-512],login1".
// Text that can be read as both matches what either reading does.
func (s *Set) Hosts(text string) (*Pattern, error) { return s.make(key{text, true}) }

func (s *Set) make(k key) (*Pattern, error) {
	if p := s.made[k]; p != nil {
		return p, nil
	}
	p := &Pattern{text: k.text, hostList: k.hosts && hostlist.IsHostList(k.text)}
	instructions, err := p.measure()
	if err != nil && !p.hostList {
		return nil, err
	}
	p.keep = s.kept+instructions <= keptInstructions && !p.repeatsFar
	if p.keep {
		s.kept += instructions
	}
	if s.made == nil {
		s.made = map[key]*Pattern{}
	}
	s.made[k] = p
	return p, nil
}

// measure checks the expression without compiling it.
func (p *Pattern) measure() (instructions int, err error) {
	parsed, err := syntax.Parse(p.text, syntax.Perl)
	if failure, _ := errors.AsType[*syntax.Error](err); failure != nil &&
		failure.Code == syntax.ErrMissingRepeatArgument && strings.Contains(p.text, "*") {
		return 0, fmt.Errorf(`%w; this is a regular expression, in which ".*" stands for any text`, err)
	}
	if err != nil {
		return 0, err
	}
	p.repeatsFar = shorten(parsed, longestName)
	instructions, p.shortest = size(parsed)
	if instructions > maxInstructions {
		return 0, fmt.Errorf("its repeats multiply to more than the limit of %d steps", maxInstructions)
	}
	p.expression = true
	return overhead + instructions + classRanges(parsed)/10, nil
}

// Matches reports whether the pattern matches all of name.
func (p *Pattern) Matches(name string) bool {
	if p == nil {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	matched, known := p.answers[name]
	if known {
		return matched
	}
	matched = p.hostList && hostlist.ListHas(p.text, name) ||
		p.expression && len(name) >= p.shortest && p.expressionMatches(name)
	if (!p.keep || p.hostList) && len(p.answers) < maxAnswers {
		if p.answers == nil {
			p.answers = map[string]bool{}
		}
		p.answers[name] = matched
	}
	return matched
}

// expressionMatches takes the longest match rather than anchoring the
// expression, since an anchored one is compiled a second time, into far more memory.
func (p *Pattern) expressionMatches(name string) bool {
	compiled := p.compiled
	if compiled == nil {
		text := "(?i)" + p.text
		if p.repeatsFar {
			if parsed, err := syntax.Parse(text, syntax.Perl); err == nil && shorten(parsed, len(name)) {
				text = parsed.String()
			}
		}
		var err error
		// Folding case can pass a limit that the text alone did not.
		if compiled, err = regexp.Compile(text); err != nil {
			return false
		}
		compiled.Longest()
		if p.keep {
			p.compiled = compiled
		}
	}
	span := compiled.FindStringIndex(name)
	return span != nil && span[0] == 0 && span[1] == len(name)
}

// String is the text as it was typed.
func (p *Pattern) String() string { return p.text }

// MarshalText is for snapshots.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// UnmarshalText takes a regular expression, which is never kept compiled.
func (p *Pattern) UnmarshalText(text []byte) error {
	p.text = string(text)
	p.compiled = nil
	p.answers = nil
	_, err := p.measure()
	return err
}
