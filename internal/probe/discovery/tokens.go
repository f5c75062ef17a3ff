package discovery

import (
	"encoding/json"
	"hash/crc32"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// The kinds of token that are not one of "-[]{},".
const (
	endOfFile     = 0
	endOfDocument = '.'
	keyToken      = ':'
	valueToken    = 'v'
	aliasToken    = '*'
	brokenToken   = '?'
)

// token is a piece of YAML, and so of JSON.
type token struct {
	kind         byte
	text         string
	line, column int
}

// lexer cuts a file into tokens. It leaves out anchors and tags.
type lexer struct {
	*input
	// depth counts the open brackets and braces.
	depth int
	// keyColumn is where the latest key began.
	keyColumn int
	// anchors holds a hash of each name that was defined, up to MaxHosts of them.
	anchors map[uint32]bool
}

func (l *lexer) token() token {
	l.skipBlank()
	t := token{kind: l.peek(0), line: l.line, column: l.column}
	switch c := t.kind; {
	case l.done():
		t.kind = endOfFile
	case l.column == 0 && (c == '-' || c == '.') && l.peek(1) == c && l.peek(2) == c && isBlank(l.peek(3)):
		l.takeUntil(isBlank)
		t.kind = endOfDocument
	case c == '[' || c == '{':
		l.depth++
		l.next()
	case c == ']' || c == '}':
		l.depth--
		l.next()
	case c == ',' || c == '-' && isBlank(l.peek(1)):
		l.next()
	case c == '&' || c == '!':
		for ; c == '&' || c == '!'; c = l.peek(0) {
			if name := l.takeUntil(l.endsName); c == '&' && len(l.anchors) < hostlist.MaxHosts {
				l.anchors[crc32.ChecksumIEEE([]byte(name[1:]))] = true
			}
			l.skipBlank()
		}
		return l.token()
	case c == aliasToken:
		if name := l.takeUntil(l.endsName); !l.anchors[crc32.ChecksumIEEE([]byte(name[1:]))] &&
			len(l.anchors) < hostlist.MaxHosts {
			t.kind = brokenToken
			t.text = name + ", an alias without its anchor"
		}
	case c == '|' || c == '>':
		t.kind, t.text = valueToken, l.block()
	default:
		t.kind, t.text = l.scalar()
	}
	if t.kind == keyToken {
		l.keyColumn = t.column
	}
	return t
}

func (l *lexer) endsName(c byte) bool { return isBlank(c) || l.endsFlowItem(c) }

func (l *lexer) endsFlowItem(c byte) bool { return l.depth > 0 && strings.IndexByte(",[]{}", c) >= 0 }

func (l *lexer) scalar() (kind byte, text string) {
	if quote := l.peek(0); quote == '"' || quote == '\'' {
		var closed bool
		text, closed = l.quoted(quote)
		if !closed {
			return brokenToken, "a quote that never ends"
		}
	} else {
		text = strings.TrimSpace(l.takeUntil(func(c byte) bool {
			return c == '\n' || l.endsFlowItem(c) || c == ':' && isBlank(l.peek(1)) || isBlank(c) && l.peek(1) == '#'
		}))
		if text == "~" || strings.EqualFold(text, "null") {
			text = ""
		}
	}
	l.skipBlank()
	if l.accept(':') {
		return keyToken, text
	}
	return valueToken, text
}

func (l *lexer) quoted(quote byte) (text string, closed bool) {
	l.next()
	escaped := false
	text = l.takeUntil(func(c byte) bool {
		wasEscaped := escaped
		escaped = !escaped && (quote == '"' && c == '\\' || quote == '\'' && c == quote && l.peek(1) == quote)
		return c == quote && !escaped && !wasEscaped
	})
	if quote == '"' && strings.Contains(text, `\`) {
		_ = json.Unmarshal([]byte(`"`+text+`"`),
			&text) // With an escape that JSON lacks, it is no host's name either way.
	}
	return text, l.accept(quote)
}

// block reads the lines that are indented further than their key.
func (l *lexer) block() string {
	l.skipLine()
	return l.takeUntil(func(c byte) bool { return !isBlank(c) && l.column <= l.keyColumn })
}
