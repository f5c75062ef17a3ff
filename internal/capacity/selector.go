package capacity

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Selector is PromQL label matchers. It is parsed and written anew, never
// pasted, so whatever a value holds stays a value.
type Selector []matcher

type matcher struct{ label, operator, value string }

const labelSyntax = `[a-zA-Z_][a-zA-Z0-9_]*`

var (
	labelPattern = regexp.MustCompile(`^` + labelSyntax + `$`)
	// A value may be bare, since a shell eats the quotes of network="compute".
	matcherPattern = regexp.MustCompile(`^(` + labelSyntax + `)\s*(=~|!~|!=|=)\s*(` +
		`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|[^\\s,\"'`{}=]*" + `)\s*(?:,\s*|$)`)
)

// ParseSelector reads matchers such as `network="compute", node=~"gpu.*"`,
// with or without braces.
func ParseSelector(input string) (Selector, error) {
	rest := strings.TrimSpace(input)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var selector Selector
	for rest != "" {
		parts := matcherPattern.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf(`cannot read %q: want matchers such as network="compute",node=~"gpu.*"`, rest)
		}
		next, err := newMatcher(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, err
		}
		selector = append(selector, next)
		rest = rest[len(parts[0]):]
	}
	return selector, nil
}

func newMatcher(label, operator, literal string) (matcher, error) {
	if err := validateLabel(label); err != nil {
		return matcher{}, err
	}
	value, err := unquote(literal)
	if err == nil && strings.HasSuffix(operator, "~") {
		_, err = regexp.Compile(value)
	}
	if err != nil {
		return matcher{}, fmt.Errorf("value of %s: %w", label, err)
	}
	return matcher{label, operator, value}, nil
}

func validateLabel(name string) error {
	if !labelPattern.MatchString(name) || strings.HasPrefix(name, "__") {
		return fmt.Errorf("%q is not a label name", name)
	}
	return nil
}

// unquote reads PromQL's strings: Go's, and the same in single quotes.
func unquote(literal string) (string, error) {
	switch {
	case strings.HasPrefix(literal, `"`), strings.HasPrefix(literal, "`"):
		return strconv.Unquote(literal)
	case strings.HasPrefix(literal, `'`):
		requote := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)
		return strconv.Unquote(`"` + requote.Replace(literal[1:len(literal)-1]) + `"`)
	default:
		return literal, nil
	}
}

// String is the matchers as PromQL, without braces.
func (s Selector) String() string {
	matchers := make([]string, len(s))
	for i, m := range s {
		matchers[i] = m.label + m.operator + strconv.Quote(m.value)
	}
	return strings.Join(matchers, ",")
}

// series selects from the named metric.
func (s Selector) series(name string) string { return name + "{" + s.String() + "}" }

// filter selects from the result of an expression, which takes no matchers: it
// marks the series whose label matches, and keeps or drops the marked ones.
func (s Selector) filter(expression string) string {
	for i, m := range s {
		mark := "ib_capacity_match_" + strconv.Itoa(i)
		pattern := m.value
		operator := "and"
		if !strings.HasSuffix(m.operator, "~") {
			pattern = regexp.QuoteMeta(pattern)
		}
		if strings.HasPrefix(m.operator, "!") {
			operator = "unless"
		}
		expression = fmt.Sprintf(`(label_replace(%s, %q, "1", %q, %q) %s on (%[2]s) %[6]s)`,
			expression, mark, m.label, pattern, operator, withLabel("vector(1)", mark, "1"))
	}
	return expression
}

func (s Selector) labels() []string {
	labels := make([]string, len(s))
	for i, m := range s {
		labels[i] = m.label
	}
	return labels
}
