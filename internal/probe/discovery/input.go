package discovery

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

const (
	// headSize is how much of a file is held at once.
	headSize = 64 << 10
	// maxWordSize leaves room to list MaxHosts names of 40 bytes in one string.
	maxWordSize = 4 << 20
)

// input is a peer file, read a byte at a time, with LF for every kind of line end.
type input struct {
	reader *bufio.Reader
	// window is the part of the reader's buffer that has not been consumed.
	window       []byte
	size         int
	line, column int
	// err is why the file could not be read. After an error, the input behaves as if it had ended.
	err error
}

func newInput(file io.Reader) *input {
	in := &input{reader: bufio.NewReaderSize(file, headSize), line: 1}
	in.window = bytes.TrimPrefix(in.head(), []byte("\ufeff"))
	return in
}

// head is what comes next, up to headSize.
func (in *input) head() []byte {
	passed, _ := in.reader.Discard(in.reader.Buffered() - len(in.window))
	window, err := in.reader.Peek(headSize)
	in.size += passed
	if in.size+len(window) > maxFileSize { // A pipe has no size to check first.
		err = errTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		in.err = cmp.Or(in.err, err)
	}
	in.window = window
	return window
}

func (in *input) has(offset int) bool {
	return in.err == nil && (offset < len(in.window) || offset < len(in.head()))
}

func (in *input) done() bool { return !in.has(0) }

// peek returns the byte at an offset from the next one. Past the end of the file it returns LF.
func (in *input) peek(offset int) byte {
	if in.has(offset) && in.window[offset] != '\r' {
		return in.window[offset]
	}
	return '\n'
}

func (in *input) next() {
	if in.done() {
		return
	}
	c := in.window[0]
	in.window = in.window[1:]
	in.column++
	if c == '\n' || c == '\r' && (in.done() || in.window[0] != '\n') {
		in.line = in.line + 1
		in.column = 0
	}
}

func (in *input) accept(c byte) bool {
	found := in.peek(0) == c
	if found {
		in.next()
	}
	return found
}

// takeUntil returns the text before the first byte for which stop is true.
func (in *input) takeUntil(stop func(byte) bool) string {
	var word []byte
	for c := in.peek(0); !in.done() && !stop(c); c = in.peek(0) {
		word = append(word, c)
		if len(word) > maxWordSize {
			in.err = fmt.Errorf("line %d: one entry is larger than the limit of %d bytes", in.line, maxWordSize)
		}
		in.next()
	}
	return string(word)
}

func (in *input) skipWhile(skip func(byte) bool) {
	for !in.done() && skip(in.peek(0)) {
		in.next()
	}
}

func (in *input) skipLine() { in.skipWhile(func(c byte) bool { return c != '\n' }) }

// skipBlank passes over white space and comments.
func (in *input) skipBlank() {
	for in.skipWhile(isBlank); in.peek(0) == '#'; in.skipWhile(isBlank) {
		in.skipLine()
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
