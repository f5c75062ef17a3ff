package text

import (
	"fmt"
	"regexp"
)

// The limits of YAML leave 200 bytes and 20 items for each of 10,000 hosts. They are low because the library
// holds a whole document, at about 500 bytes for each item.
const (
	MaxYAMLSize  = 2 << 20
	MaxYAMLItems = 200_000
)

// itemMark matches the punctuation that comes with each key, list item and nested collection.
var itemMark = regexp.MustCompile(`[,\[{?]|[-:]\s`)

// CheckYAMLSize refuses a document that would take too much memory to parse.
func CheckYAMLSize(data []byte) error {
	if len(data) > MaxYAMLSize {
		return fmt.Errorf("larger than the limit of %d MiB for YAML", MaxYAMLSize>>20)
	}
	if len(itemMark.FindAllIndex(data, MaxYAMLItems+1)) > MaxYAMLItems {
		return fmt.Errorf("more than the limit of %d keys and items for YAML", MaxYAMLItems)
	}
	return nil
}
