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
	// headSize is the most of a file that is held at once. A YAML library takes
	// over a hundred times its input in memory, so it gets only files that fit.
	headSize = 128 << 10
	// maxWordSize leaves room to list MaxHosts names of 40 bytes in one string.
	maxWordSize = 4 << 20
)

// input is a peer file, read a byte at a time, with LF for every kind of line end.
type input struct {
	reader       *bufio.Reader
	size         int
	line, column int
	// err is why the file could not be read. It then seems to end.
	err error
}

func newInput(file io.Reader) *input {
	in := &input{reader: bufio.NewReaderSize(file, headSize), line: 1}
	if mark := []byte("\ufeff"); bytes.HasPrefix(in.head(), mark) {
		in.size, _ = in.reader.Discard(len(mark))
	}
	return in
}

func (in *input) ahead(count int) []byte {
	data, err := in.reader.Peek(count)
	if err != nil && !errors.Is(err, io.EOF) {
		in.err = cmp.Or(in.err, err)
	}
	return data
}

// head is what comes next, up to headSize.
func (in *input) head() []byte { return in.ahead(headSize) }

// small reports whether head is all that is left.
func (in *input) small() bool { return len(in.head()) < headSize }

func (in *input) done() bool { return in.err != nil || len(in.ahead(1)) == 0 }

// peek looks so many bytes past the next. Past the end there are only line ends.
func (in *input) peek(offset int) byte {
	if data := in.ahead(offset + 1); len(data) > offset && data[offset] != '\r' && in.err == nil {
		return data[offset]
	}
	return '\n'
}

func (in *input) next() {
	c, err := in.reader.ReadByte()
	if err != nil {
		return
	}
	if in.size++; in.size > maxFileSize {
		in.err = fmt.Errorf("larger than the limit of %d bytes", maxFileSize)
	}
	if in.column++; c == '\n' || c == '\r' && !bytes.Equal(in.ahead(1), []byte{'\n'}) {
		in.line, in.column = in.line+1, 0
	}
}

func (in *input) accept(c byte) bool {
	found := in.peek(0) == c
	if found {
		in.next()
	}
	return found
}

// takeUntil returns the text before the first byte that stop wants.
func (in *input) takeUntil(stop func(byte) bool) string {
	var word []byte
	for c := in.peek(0); !in.done() && !stop(c); c = in.peek(0) {
		if word = append(word, c); len(word) > maxWordSize {
			in.err = fmt.Errorf("line %d: one entry is larger than the limit of %d bytes", in.line, maxWordSize)
		}
		in.next()
	}
	return string(word)
}

func (in *input) skipLine() {
	for in.peek(0) != '\n' {
		in.next()
	}
}

// skipBlank passes over white space and comments.
func (in *input) skipBlank() {
	for !in.done() {
		switch c := in.peek(0); {
		case c == '#':
			in.skipLine()
		case isBlank(c):
			in.next()
		default:
			return
		}
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
