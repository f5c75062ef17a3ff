// Package topology reads which switch this host's ports are declared to be on.
package topology

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// maxName bounds a switch's name, in bytes.
const maxName = 200

// parseSlurm returns the first group of a topology.conf that lists a node, by its
// whole name or the part before its first dot. It is empty if none does.
func parseSlurm(file, node string) (group string, err error) {
	whole := strings.ToLower(node)
	short, _, _ := strings.Cut(whole, ".")
	isNode := func(entry string) bool {
		return entry == whole || entry == short || strings.HasPrefix(entry, whole+".")
	}
	hosts := 0
	for number, line := range joinedLines(file) {
		name, members, err := parseLine(line)
		hosts += len(members)
		if err == nil && hosts > maxListed {
			err = fmt.Errorf("more than the limit of %d hosts in all groups together", maxListed)
		}
		if err != nil {
			return "", fmt.Errorf("line %d: %w", number, err)
		}
		if group == "" && slices.ContainsFunc(members, isNode) {
			group = name
		}
	}
	if hosts == 0 {
		return "", errors.New("no line like SwitchName=leaf1 Nodes=gpu[001-032]")
	}
	return group, nil
}

// joinedLines yields each line with its number, and without its comment. A backslash at its end joins the next to it.
func joinedLines(file string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		lines := strings.Split(text.WithLF(file), "\n")
		var joined strings.Builder
		first := 1
		for i, line := range lines {
			line, _, _ = strings.Cut(line, "#")
			line, continues := strings.CutSuffix(strings.TrimRightFunc(line, unicode.IsSpace), `\`)
			joined.WriteString(line)
			if continues && i+1 < len(lines) {
				continue
			}
			if !yield(first, joined.String()) {
				return
			}
			joined.Reset()
			first = i + 2
		}
	}
}

// maxListed lets each host of the longest peer list be named on eight rails.
const maxListed = 8 * hostlist.MaxHosts

// parseLine ignores what it does not need, such as Switches and LinkSpeed.
func parseLine(line string) (name string, members []string, err error) {
	var nodes string
	for _, field := range settingsOf(line) {
		key, value, isSetting := strings.Cut(field, "=")
		value = strings.Trim(value, `"`)
		switch {
		case !isSetting:
			return "", nil, fmt.Errorf("want Key=value, not %.40q", field)
		case strings.EqualFold(key, "SwitchName"), strings.EqualFold(key, "BlockName"):
			name = value
		case strings.EqualFold(key, "Nodes"):
			nodes = value
		}
	}
	switch {
	case nodes == "":
		return name, nil, nil
	case name == "":
		return "", nil, errors.New("Nodes without a SwitchName") //nolint:staticcheck // It is the file's own word.
	case len(name) > maxName || text.Printable(name) != name:
		return "", nil, fmt.Errorf("a SwitchName is up to %d bytes of printable text", maxName)
	}
	members, err = hostlist.ParseHosts(1, nodes)
	for i := range members {
		members[i] = strings.TrimSuffix(members[i], ":1")
	}
	return name, members, err
}

// settingsOf splits a line at its spaces, but for those around "=" and after ",".
func settingsOf(line string) (settings []string) {
	var current strings.Builder
	for field := range strings.FieldsSeq(line) {
		last := current.String()
		continues := field[0] == '=' || strings.HasSuffix(last, "=") || strings.HasSuffix(last, ",")
		if last != "" && !continues {
			settings = append(settings, last)
			current.Reset()
		}
		current.WriteString(field)
	}
	if current.Len() > 0 {
		settings = append(settings, current.String())
	}
	return settings
}
