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

// parseSweep finds the switches of this host's ports, by their GUIDs.
func parseSweep(file io.Reader, own map[link.EndID]host.PortID) (ports []node.DeclaredPort, err error) {
	add := func(near, far graph.End) {
		if id, isOwn := own[near.EndID]; isOwn && len(ports) < len(own) {
			name := []rune(text.Printable(far.Name))
			ports = append(ports, node.DeclaredPort{
				Port: id, Switch: far.GUID, Name: string(name[:min(len(name), maxName)]),
			})
		}
	}
	err = listing.ReadLinks(file, func(from, to graph.End) error {
		add(from, to)
		add(to, from)
		return nil
	})
	return ports, err
}
