package pattern

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// These limits bound the memory of one pattern and of one file's. Plain text compiles to a step of 40 bytes
// for each character, but the 7 bytes of "x{1000}" are a thousand steps.
const (
	maxSteps    = 100_000
	maxSetSteps = 1_000_000
)

// Set makes the patterns of one file, which match in any letter case. The zero Set is ready.
type Set struct {
	// made lets the rules that repeat an expression share it.
	made  map[string]*Pattern
	steps int
}

// Expression takes a regular expression. It is compiled when first used, since most rules are for other hosts.
func (s *Set) Expression(text string) (*Pattern, error) {
	if p := s.made[text]; p != nil {
		return p, nil
	}
	steps, err := check(anyCase, text)
	if err != nil {
		return nil, err
	}
	s.steps += steps
	if s.steps > maxSetSteps {
		return nil, fmt.Errorf("the file's patterns together have more than the limit of %d steps", maxSetSteps)
	}
	if s.made == nil {
		s.made = map[string]*Pattern{}
	}
	s.made[text] = &Pattern{text: text, expression: compiledOnce(anyCase + text)}
	return s.made[text], nil
}

// Hosts takes a regular expression or a host list such as "gpu[001-512],login1".
// Text that can be read as both matches what either reading does.
func (s *Set) Hosts(text string) (*Pattern, error) {
	hosts, isList := hostlist.ParseNames(text)
	if _, err := check(anyCase, text); err != nil && isList {
		return &Pattern{text: text, hosts: hosts}, nil
	}
	p, err := s.Expression(text)
	if err != nil {
		return nil, err
	}
	return &Pattern{text: text, hosts: hosts, expression: p.expression}, nil
}

// check refuses an expression that is not valid or is too large, without compiling it.
func check(flags, text string) (steps int, err error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	failure, failed := errors.AsType[*syntax.Error](err)
	if failed && failure.Code == syntax.ErrMissingRepeatArgument && strings.Contains(text, "*") {
		return 0, fmt.Errorf(`%w; this is a regular expression, in which ".*" stands for any text`, err)
	}
	if err == nil {
		// The text was first parsed alone so that errors quote what was typed.
		parsed, err = syntax.Parse(flags+text, syntax.Perl)
	}
	if err != nil {
		return 0, err
	}
	steps = stepsOf(parsed)
	if steps > maxSteps {
		return 0, fmt.Errorf("its repeats multiply to more than the limit of %d steps", maxSteps)
	}
	return steps, nil
}

// stepsOf estimates the size of an expression once it is compiled.
func stepsOf(re *syntax.Regexp) int {
	const (
		runesPerStep    = 10 // A class such as \pL holds over a thousand runes of 4 bytes.
		stepsOfAnOption = 2  // Each copy that a repeat may leave out adds a branch.
	)
	inner := 0
	for _, sub := range re.Sub {
		inner += stepsOf(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpRepeat:
		copies := max(re.Min, re.Max, 1)
		return inner*copies + stepsOfAnOption*(copies-re.Min)
	default:
		return 1 + inner + len(re.Rune)/runesPerStep
	}
}
