package sweep

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Names replace the descriptions that nodes give of themselves.
// It indexes the file's text, which takes a fraction of a map's memory.
type Names struct {
	content string
	// lines are sorted by GUID, one for each.
	lines []nameLine
}

type nameLine struct {
	guid       link.GUID
	start, end uint32
}

// Of is a node's name, or empty.
func (n Names) Of(guid link.GUID) string {
	i, found := slices.BinarySearchFunc(n.lines,
		guid, func(line nameLine, guid link.GUID) int { return cmp.Compare(line.guid, guid) })
	if !found {
		return ""
	}
	_, name, _ := parseNameLine(strings.TrimSpace(n.content[n.lines[i].start:n.lines[i].end]))
	return text.Printable(strings.Clone(name[:min(len(name), maxNameLength)]))
}

// maxNameLength is where a name is cut, since it becomes a label of many series.
const maxNameLength = 1 << 10

// maxNamesSize leaves 300 bytes for each node of the largest subnet.
const maxNamesSize = 16 << 20

// ReadNames reads a node name map of infiniband-diags and OpenSM. An empty path gives no names.
func ReadNames(path string) (Names, error) {
	if path == "" {
		return Names{}, nil
	}
	debug.FreeOSMemory() // On a reload, the map before last would otherwise still be there beside these two.
	data, err := text.ReadFile(path, maxNamesSize)
	if err != nil {
		return Names{}, fmt.Errorf("node name map: %w", err)
	}
	names, err := parseNames(unsafe.String(unsafe.SliceData(data), len(data))) // Nothing else has data.
	if err != nil {
		return Names{}, fmt.Errorf("node name map %s: %w", path, err)
	}
	return names, nil
}

// parseNames reads lines of `GUID "name"`. As in infiniband-diags, the quotes
// are optional and the first line for a GUID wins.
func parseNames(content string) (Names, error) {
	// A line for a new GUID takes at least ten bytes, except for the 65,536
	// shortest GUIDs. So only repeated GUIDs can fill this slice.
	lines := make([]nameLine, 0, min(strings.Count(content, "\n")+1, len(content)/10+1<<16))
	number, end := 0, 0
	for line := range strings.Lines(content) {
		start := end
		number = number + 1
		end = end + len(line)
		line = strings.TrimSpace(line)
		if strings.ContainsRune(line, '\r') {
			return Names{}, fmt.Errorf("line %d: lines must end in LF or CRLF", number)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		guid, name, err := parseNameLine(line)
		if err != nil {
			return Names{}, fmt.Errorf("line %d: %w", number, err)
		}
		if len(lines) == cap(lines) {
			lines = firstOfEach(lines)
		}
		if name != "" {
			lines = append(lines, nameLine{guid, uint32(start), uint32(end)})
		}
	}
	return Names{content, firstOfEach(lines)}, nil
}

func firstOfEach(lines []nameLine) []nameLine {
	slices.SortFunc(lines, func(a, b nameLine) int {
		return cmp.Or(cmp.Compare(a.guid, b.guid), cmp.Compare(a.start, b.start))
	})
	return slices.CompactFunc(lines, func(a, b nameLine) bool { return a.guid == b.guid })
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
