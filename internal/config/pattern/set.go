package pattern

import (
	"fmt"
	"regexp/syntax"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// maxSteps bounds the memory of one file's patterns. Plain text compiles to a step of 40 bytes for each
// character, but the 7 bytes of "x{1000}" are a thousand steps.
const maxSteps = 1_000_000

// Set makes the patterns of one file, which match in any letter case. The zero Set is ready.
type Set struct {
	// compiled lets the rules that repeat an expression share it.
	compiled map[string]func(name string) bool
	steps    int
}

// Expression takes a regular expression.
func (s *Set) Expression(text string) (*Pattern, error) {
	matches, known := s.compiled[text]
	if !known {
		err := s.count(text)
		if err == nil {
			matches, err = compile(anyCase + text)
		}
		if err != nil {
			return nil, err
		}
		if s.compiled == nil {
			s.compiled = map[string]func(string) bool{}
		}
		s.compiled[text] = matches
	}
	return &Pattern{text: text, matchesExpression: matches}, nil
}

// Hosts takes a regular expression or a host list such as "gpu[001-512],login1".
// Text that can be read as both matches what either reading does.
func (s *Set) Hosts(text string) (*Pattern, error) {
	hosts, isList := hostlist.ParseNames(text)
	if _, err := parse(text); err != nil && isList {
		return &Pattern{text: text, hosts: hosts}, nil
	}
	p, err := s.Expression(text)
	if err != nil {
		return nil, err
	}
	p.hosts = hosts
	return p, nil
}

// count refuses an expression that is not valid, or that takes the Set past maxSteps.
func (s *Set) count(text string) error {
	parsed, err := parse(text)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return err
	}
	const runesPerStep = 10 // A class such as \pL holds over a thousand runes of 4 bytes.
	for _, step := range program.Inst {
		s.steps += 1 + len(step.Rune)/runesPerStep
	}
	if s.steps > maxSteps {
		return fmt.Errorf("with their repeats written out, the file's patterns pass the limit of %d steps", maxSteps)
	}
	return nil
}
