package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// pattern is a Slurm host list such as "rack[1-4]-gpu[01-08,12]".
type pattern []segment

// segment is literal text, then one number from its spans unless it has none.
type segment struct {
	text  string
	spans []span
}

// span is a range of numbers, padded with zeros to the width of the first.
type span struct{ first, last, width int }

// parsePattern refuses a pattern past MaxHosts without expanding it.
func parsePattern(name string) (pattern, error) {
	var parsed pattern
	hosts := 1
	shortest := 0
	for {
		text, rest, opened := strings.Cut(name, "[")
		ranges, after, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(text, "]") || strings.Contains(ranges, "[") {
			return nil, errors.New("its brackets do not pair up")
		}
		shortest += len(text)
		if shortest > maxHostLength {
			return nil, errors.New("longer than a host name may be")
		}
		if !opened {
			return append(parsed, segment{text: text}), nil
		}
		spans, count, err := parseSpans(ranges)
		if err != nil {
			return nil, err
		}
		hosts *= count
		if hosts > MaxHosts {
			return nil, ErrTooManyHosts
		}
		parsed = append(parsed, segment{text, spans})
		name = after
		shortest++
	}
}

func parseSpans(ranges string) (spans []span, count int, err error) {
	for text := range strings.SplitSeq(ranges, ",") {
		text = strings.TrimSpace(text)
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 64)
		last, lastErr := strconv.ParseUint(to, 10, 64)
		switch {
		case firstErr != nil || lastErr != nil:
			return nil, 0, fmt.Errorf("%.40q is not a number or a range such as 001-128", text)
		case first > last:
			return nil, 0, fmt.Errorf("the range %.40s runs backwards", text)
		case last-first >= uint64(MaxHosts-count):
			return nil, 0, ErrTooManyHosts
		case max(len(from), len(to)) > maxRangeDigits:
			return nil, 0, fmt.Errorf("%.40s has more than %d digits", text, maxRangeDigits)
		}
		spans = append(spans, span{int(first), int(last), len(from)})
		count += int(last-first) + 1
	}
	return spans, count, nil
}

// expand calls emit with prefix joined to each of the pattern's hosts, and
// stops at its first error.
func (p pattern) expand(prefix string, emit func(host string) error) error {
	prefix += p[0].text
	if len(p) == 1 {
		return emit(prefix)
	}
	for _, numbers := range p[0].spans {
		for number := numbers.first; number <= numbers.last; number++ {
			if err := p[1:].expand(fmt.Sprintf("%s%0*d", prefix, numbers.width, number), emit); err != nil {
				return err
			}
		}
	}
	return nil
}
