package sweep

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Names replace the descriptions that nodes give of themselves.
type Names map[link.GUID]string

// Of is a node's name, or empty.
func (n Names) Of(guid link.GUID) string { return n[guid] }

const (
	// maxNameLength is where a name is cut, since it becomes a label of many series.
	maxNameLength = 1 << 10
	// maxNamesSize leaves 300 bytes for each node of the largest subnet.
	maxNamesSize = 16 << 20
	// maxNames leaves room for four of the largest subnets.
	maxNames = 200_000
)

// ReadNames reads a node name map of infiniband-diags and OpenSM. An empty path gives no names.
func ReadNames(path string) (Names, error) {
	if path == "" {
		return nil, nil
	}
	data, err := text.ReadFile(path, maxNamesSize)
	if err != nil {
		return nil, fmt.Errorf("node name map: %w", err)
	}
	names, err := parseNames(string(data))
	if err != nil {
		return nil, fmt.Errorf("node name map %s: %w", path, err)
	}
	return names, nil
}

// parseNames reads lines of `GUID "name"`. As in infiniband-diags, the quotes
// are optional and the first line for a GUID wins.
func parseNames(content string) (Names, error) {
	names := Names{}
	number := 0
	for line := range strings.Lines(text.WithLF(content)) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		guid, name, err := parseNameLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if name == "" || names[guid] != "" {
			continue
		}
		if len(names) == maxNames {
			return nil, fmt.Errorf("line %d: more than the limit of %d names", number, maxNames)
		}
		// The clone keeps a name from holding the whole file in memory.
		names[guid] = text.Printable(strings.Clone(name[:min(len(name), maxNameLength)]))
	}
	return names, nil
}

func parseNameLine(line string) (link.GUID, string, error) {
	end := strings.IndexFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '#' })
	if end < 0 {
		end = len(line)
	}
	field := line[:end]
	name := strings.TrimSpace(line[end:])
	// Without its 0x, infiniband-diags would read a GUID as octal or decimal.
	digits, hex := strings.CutPrefix(strings.ToLower(field), "0x")
	guid, err := strconv.ParseUint(digits, 16, 64)
	if !hex || err != nil {
		return 0, "", fmt.Errorf(`%.40q is not a GUID; a line reads 0x0002c90300a1b2c0 "name"`, field)
	}
	if quoted, ok := strings.CutPrefix(name, `"`); ok {
		name, _, _ = strings.Cut(quoted, `"`)
	} else {
		name, _, _ = strings.Cut(name, "#")
	}
	return link.GUID(guid), strings.TrimSpace(name), nil
}
