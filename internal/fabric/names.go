package fabric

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

// maxNamesSize leaves 300 bytes for each node of the largest subnet.
const maxNamesSize = 16 << 20

// ReadNames reads a node name map of infiniband-diags and OpenSM. An empty path gives no names.
func ReadNames(path string) (Names, error) {
	if path == "" {
		return Names{}, nil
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
	names, number := Names{}, 0
	for line := range strings.Lines(content) {
		number++
		line = strings.TrimSpace(line)
		if strings.ContainsRune(line, '\r') {
			return nil, fmt.Errorf("line %d: lines must end in LF or CRLF", number)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		guid, name, err := parseNameLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if names[guid] == "" && name != "" {
			names[guid] = name
		}
	}
	return names, nil
}

func parseNameLine(line string) (link.GUID, string, error) {
	end := strings.IndexFunc(line+" ", func(r rune) bool { return unicode.IsSpace(r) || r == '#' })
	field, name := line[:end], strings.TrimSpace(line[end:])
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
	return link.GUID(guid), text.Printable(strings.TrimSpace(name)), nil
}
