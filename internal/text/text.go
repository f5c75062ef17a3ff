// Package text turns bytes from files, devices and peers into safe strings.
package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
)

// Printable makes foreign text safe for a label or a terminal: invalid UTF-8,
// control characters and direction overrides each become U+FFFD.
func Printable(foreign string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, foreign)
}

// WithLF ends every line in LF, whether it was saved with LF, CRLF or CR.
func WithLF(content string) string {
	return strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
}

// ReadFile reads a file that a person wrote, without its byte-order mark. It
// refuses one of more than limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil { // Growing as it goes would take twice the memory.
		content.Grow(int(min(info.Size(), limit)) + 2*bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	data := content.Bytes()
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, limit)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}
