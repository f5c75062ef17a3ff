package topology

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	maxSweepBytes = 512 << 20
	// maxName bounds a switch's name, in characters.
	maxName = 200
)

// readSweep takes a plain file that begins with a brace for a sweep.
func readSweep(path string, own map[link.EndID]host.PortID) (ports []node.DeclaredPort, isSweep bool, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	start, _ := content.Peek(content.Size())
	rest := bytes.TrimLeft(start, "\ufeff \t\r\n")
	if !bytes.HasPrefix(rest, []byte("{")) {
		return nil, false, nil
	}
	if info.Size() > maxSweepBytes {
		return nil, true, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxSweepBytes>>20)
	}
	_, _ = content.Discard(len(start) - len(rest)) // They are buffered.
	if ports, err = parseSweep(content, own); err != nil {
		return nil, true, fmt.Errorf("%s: %w", path, err)
	}
	return ports, true, nil
}

// cage is one module's socket on a switch.
type cage struct {
	guid   link.GUID
	number uint8
}

func cageOf(end graph.End) cage { return cage{end.GUID, end.Faceplate.Cage} }

// maxSharers is how many cables one module can serve.
const maxSharers = 4

// parseSweep finds the switches of this host's ports, by their GUIDs, and the hosts that share a module with them.
func parseSweep(file io.Reader, own map[link.EndID]host.PortID) (ports []node.DeclaredPort, err error) {
	var switchEnds []graph.End
	others := map[cage][]string{}
	add := func(near, far graph.End) {
		id, isOwn := own[near.EndID]
		switch at := cageOf(far); {
		case isOwn && len(ports) < len(own):
			ports = append(ports, node.DeclaredPort{Port: id, Switch: far.GUID, Name: bounded(far.NodeName())})
			switchEnds = append(switchEnds, far)
		case at.number != 0 && near.Role == graph.RoleHost && len(others[at]) < maxSharers:
			others[at] = append(others[at], bounded(near.NodeName()))
		}
	}
	err = listing.ReadLinks(file, func(from, to graph.End) error {
		add(from, to)
		add(to, from)
		return nil
	})
	for i, end := range switchEnds {
		if sharers := others[cageOf(end)]; sharers != nil {
			ports[i].Cage = end.Faceplate.Cage
			ports[i].Sharers = text.List(sharers, maxSharers)
		}
	}
	return ports, err
}

func bounded(name string) string {
	runes := []rune(text.Printable(name))
	return string(runes[:min(len(runes), maxName)])
}
