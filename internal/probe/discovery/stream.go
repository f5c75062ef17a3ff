package discovery

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// groupStream reads file_sd JSON or YAML of any size in constant memory. It
// knows what programs and people write: both styles of list and mapping, quotes,
// comments, folded and block text, anchors and several documents. An alias can
// only repeat targets that were read already, so it is passed over.
type groupStream struct {
	lexer
	current token
	hosts   *hostlist.Set
}

func streamGroups(in *input, hosts *hostlist.Set) error {
	s := &groupStream{lexer: lexer{input: in, anchors: map[uint32]bool{}}, hosts: hosts}
	for s.advance(); s.current.kind != endOfFile; {
		if s.take(endOfDocument) {
			continue
		}
		if err := s.list(-1, s.group); err != nil {
			return err
		}
		if s.current.kind != endOfFile && s.current.kind != endOfDocument {
			return s.expected("a group")
		}
	}
	return nil
}

func (s *groupStream) advance() { s.current = s.token() }

func (s *groupStream) take(kind byte) bool {
	found := s.current.kind == kind
	if found {
		s.advance()
	}
	return found
}

func (s *groupStream) expected(what string) error {
	if s.current.text != "" {
		what += fmt.Sprintf(", not %.80q", s.current.text)
	}
	return notFileSD(fmt.Errorf("line %d: expected %s", s.current.line, what))
}

func (s *groupStream) group(parent int) error {
	hasTargets := false
	return s.mapping(parent, func(key token) error {
		switch strings.ToLower(key.text) { // As encoding/json has it.
		case "targets":
			if hasTargets {
				return notFileSD(fmt.Errorf("line %d: the group has targets already", key.line))
			}
			hasTargets = true
			return s.list(key.column, func(parent int) error { return s.text(parent, s.hosts.AddList) })
		case "labels":
			return s.mapping(key.column, s.label)
		case "<<":
			return s.aliases(key.column)
		}
		// A misspelt "targets" would otherwise empty the list.
		return notFileSD(fmt.Errorf("line %d: unknown field %.80q", key.line, key.text))
	})
}

func (s *groupStream) label(key token) error {
	if key.text == "<<" {
		return s.aliases(key.column)
	}
	return s.text(key.column, func(string) error { return nil })
}

func (s *groupStream) aliases(parent int) error {
	return s.list(parent, func(int) error {
		if !s.take(aliasToken) {
			return s.expected("an alias")
		}
		return nil
	})
}

// inside reports whether the current token belongs to what began at the parent column.
func (s *groupStream) inside(parent int) bool { return s.current.column > parent }

// text reads a string, which may go on for several lines.
func (s *groupStream) text(parent int, use func(string) error) error {
	if s.take(aliasToken) {
		return nil
	}
	for s.current.kind == valueToken && s.inside(parent) {
		if err := use(s.current.text); err != nil {
			return fmt.Errorf("line %d: %w", s.current.line, err)
		}
		s.advance()
	}
	return nil
}

func (s *groupStream) list(parent int, item func(parent int) error) error {
	if s.take('[') {
		return s.flow(']', func() error { return item(-1) })
	}
	column := s.current.column
	if s.current.kind != '-' || column < parent {
		return s.nothing(parent, "a list")
	}
	for s.current.column == column && s.take('-') {
		if err := item(column); err != nil {
			return err
		}
	}
	return nil
}

func (s *groupStream) mapping(parent int, value func(key token) error) error {
	field := func() error {
		key := s.current
		if !s.take(keyToken) {
			return s.expected("a key")
		}
		return value(key)
	}
	if s.take('{') {
		return s.flow('}', func() error {
			s.current.column = -1 // Between braces, indentation means nothing.
			return field()
		})
	}
	if s.current.kind != keyToken || !s.inside(parent) {
		return s.nothing(parent, "keys with values")
	}
	for column := s.current.column; s.current.kind == keyToken && s.current.column == column; {
		if err := field(); err != nil {
			return err
		}
	}
	return nil
}

// flow reads the items between brackets or braces.
func (s *groupStream) flow(closing byte, item func() error) error {
	for !s.take(closing) {
		if err := item(); err != nil {
			return err
		}
		if s.current.kind != closing && !s.take(',') {
			return s.expected(fmt.Sprintf("',' or '%c'", closing))
		}
	}
	return nil
}

// nothing accepts an alias, a null or no value at all in place of what was wanted.
func (s *groupStream) nothing(parent int, wanted string) error {
	switch {
	case s.take(aliasToken) || s.current.kind != valueToken || !s.inside(parent):
		return nil
	case s.current.text != "":
		return s.expected(wanted)
	}
	s.advance()
	return nil
}
