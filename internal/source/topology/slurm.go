// Package topology reads which switch this host's ports are declared to be on.
package topology

import (
	"errors"
	"fmt"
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
	short, _, _ := strings.Cut(strings.ToLower(node), ".")
	own := []string{strings.ToLower(node), short}
	groups := 0
	hosts := 0
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file), "\n")
	for i := 0; i < len(lines); i++ {
		first := i + 1
		var line strings.Builder
		for more := true; more; { // A backslash continues a line.
			part, _, _ := strings.Cut(lines[i], "#")
			part, more = strings.CutSuffix(strings.TrimRightFunc(part, unicode.IsSpace), `\`)
			line.WriteString(part)
			if more && i+1 < len(lines) {
				i++
			} else {
				more = false
			}
		}
		name, members, err := parseLine(line.String())
		hosts += len(members)
		if err == nil && hosts > maxListed {
			err = fmt.Errorf("more than the limit of %d hosts in all groups together", maxListed)
		}
		if err != nil {
			return "", fmt.Errorf("line %d: %w", first, err)
		}
		if members != nil {
			groups++
		}
		if group == "" &&
			slices.ContainsFunc(members, func(entry string) bool {
				return slices.Contains(own, entry) || strings.HasPrefix(entry, own[0]+".")
			}) {
			group = name
		}
	}
	if groups == 0 {
		return "", errors.New("no line like SwitchName=leaf1 Nodes=gpu[001-032]")
	}
	return group, nil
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
		if last != "" && field[0] != '=' && !strings.HasSuffix(last, "=") && !strings.HasSuffix(last, ",") {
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
