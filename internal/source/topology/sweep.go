package topology

import (
	"io"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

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
