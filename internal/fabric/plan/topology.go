package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// ibnetdiscover writes a record for each node, with a line for each cabled port:
//
//	switchguid=0x2c90300a1b2c0(2c90300a1b2c0)
//	Switch	36 "S-0002c90300a1b2c0"		# "leaf-1" base port 0 lid 3 lmc 0
//	[1]	"H-0002c90300000100"[1](2c90300000101) 		# "gpu01 mlx5_0" lid 7 4xNDR
//
// In a file that was written by hand, as for ibsim, the quoted id may be a name.

// topology is such a file, as far as it has been read.
type topology struct {
	nodes  map[string]cabling.PlannedNode
	cables []portLine
	// current is the id of the node whose ports are being listed.
	current string
	// guid is from a line such as "switchguid=0x2c9", which comes before its node's record.
	guid link.GUID
}

type portLine struct {
	near, far         string
	nearPort, farPort int
	number            int
}

func isTopology(head []byte) bool {
	for line := range strings.Lines(string(head)) {
		if _, _, ok := nodeLine(line); ok {
			return true
		}
	}
	return false
}

func nodeLine(line string) (id, rest string, ok bool) {
	before, _, _ := strings.Cut(line, `"`)
	words := strings.Fields(before)
	if len(words) != 2 || !slices.Contains([]string{"switch", "ca", "hca", "rt"}, strings.ToLower(words[0])) {
		return "", "", false
	}
	if _, err := strconv.Atoi(words[1]); err != nil {
		return "", "", false
	}
	return between(line, `"`, `"`)
}

func between(text, opening, closing string) (inside, rest string, ok bool) {
	_, rest, _ = strings.Cut(text, opening)
	return strings.Cut(rest, closing)
}

func parseTopology(input io.Reader, b *builder) error {
	t := &topology{nodes: map[string]cabling.PlannedNode{}}
	if err := eachLine(input, t.read); err != nil {
		return err
	}
	for _, cable := range t.cables {
		far, described := t.nodes[cable.far]
		if !described {
			return fmt.Errorf("line %d: the node %.40q has no record of its own; is the file cut short?",
				cable.number, cable.far)
		}
		from := end{PlannedNode: t.nodes[cable.near], port: cable.nearPort}
		to := end{PlannedNode: far, port: cable.farPort}
		if err := b.add(from, to, "line", cable.number); err != nil {
			return err
		}
	}
	return nil
}

func (t *topology) read(line string, number int) error {
	if len(t.cables) > 2*maxCables || len(t.nodes) > 2*maxCables {
		return fmt.Errorf("there are more than the limit of %d cables", maxCables)
	}
	if strings.HasPrefix(line, "[") {
		return t.readPort(line, number)
	}
	if id, rest, ok := nodeLine(line); ok {
		t.readNode(id, rest)
		return nil
	}
	key, value, isSetting := strings.Cut(strings.ToLower(line), "=")
	first, _, _ := strings.Cut(key, " ")
	switch {
	case line == "" || line[0] == '#':
	case slices.Contains([]string{"chassis", "non-chassis", "hostname:"}, first): // --grouping writes these headings.
	case !isSetting:
		return fmt.Errorf("%.40q is not a line that ibnetdiscover writes", line)
	case slices.Contains([]string{"switchguid", "caguid", "hcaguid", "rtguid"}, key):
		_, _ = fmt.Sscanf(value, "0x%x", (*uint64)(&t.guid)) // The id has it too, unless that is a name.
	}
	return nil
}

func (t *topology) readNode(id, rest string) {
	node := cabling.PlannedNode{GUID: t.guid, Name: id}
	if guid, err := link.ParseGUID(id[min(2, len(id)):]); err == nil && id[1] == '-' {
		node = cabling.PlannedNode{GUID: guid}
	}
	// A description may hold quotes.
	if first, last := strings.IndexByte(rest, '"'), strings.LastIndexByte(rest, '"'); first < last {
		node.Name = cmp.Or(rest[first+1:last], node.Name)
	}
	t.nodes[id] = node
	t.current = id
	t.guid = 0
}

var errPortLine = errors.New(`a port's line must read like [1] "H-0002c90300000100"[1], below its node's`)

func (t *topology) readPort(line string, number int) error {
	near, rest, _ := between(line, "[", "]")
	id, rest, _ := between(rest, `"`, `"`)
	far, _, closed := between(rest, "[", "]")
	nearPort, nearErr := strconv.Atoi(near)
	farPort, farErr := strconv.Atoi(far)
	hasBothPorts := nearErr == nil && farErr == nil && closed && nearPort > 0 && farPort > 0
	if !hasBothPorts || t.current == "" {
		return errPortLine
	}
	t.cables = append(t.cables, portLine{t.current, strings.Clone(id), nearPort, farPort, number})
	return nil
}
