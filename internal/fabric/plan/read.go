// Package plan reads the cables that should exist: the output of ibnetdiscover, of iblinkinfo -l or of
// `fabric links --format=json`, or a spreadsheet's CSV. Package cabling compares them with a sweep.
package plan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
)

// The limits leave room for 10,000 hosts of 8 rails on three tiers, which have 240,000 cables.
const (
	maxBytes    = 256 << 20
	maxCSVBytes = 32 << 20
	maxCables   = 500_000
	maxName     = 256
	// headBytes is how much of a file is looked at to tell its format.
	headBytes = 64 << 10
)

// Read tells the format from the content.
func Read(path string) (*cabling.Plan, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: a plan must be a plain file of up to %d MiB", path, maxBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plan, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plan, nil
}

func parse(file io.Reader) (*cabling.Plan, error) {
	input := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), headBytes)
	head, _ := input.Peek(headBytes) // An error comes again with the next read.
	b := newBuilder()
	var err error
	head = bytes.TrimSpace(head)
	switch list := portListOf(head); {
	case len(head) == 0:
		err = errors.New("the file is empty")
	case bytes.IndexByte(head, 0) >= 0:
		err = errors.New("it is not text; save a spreadsheet as CSV")
	case head[0] == '{':
		b.plan.Whole = true
		err = parseListing(input, b)
	case isTopology(head):
		b.plan.Whole = true
		err = parseTopology(input, b)
	case list != nil:
		b.plan.Whole = true
		err = list.parse(input, b)
	case bytes.Contains(head, []byte(")==>")):
		err = errGroupedLinks
	default:
		err = parseCSV(input, b)
	}
	if err == nil && len(b.plan.Cables) == 0 {
		err = errors.New("it lists no cable")
	}
	if err != nil {
		return nil, err
	}
	return b.plan, nil
}
