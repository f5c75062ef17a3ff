package plan

import (
	"fmt"
	"io"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
)

// parseListing reads the output of `fabric links --format=json`. A link that was down then is a cable too.
func parseListing(input io.Reader, b *builder) error {
	number := 0
	return listing.ReadLinks(input, func(from, to graph.End) error {
		number++
		if from.Port == 0 || to.Port == 0 {
			return fmt.Errorf("link %d: an end has no port", number)
		}
		return b.add(endOf(from), endOf(to), "link", number)
	})
}

func endOf(e graph.End) end {
	return end{PlannedNode: cabling.PlannedNode{GUID: e.GUID, Name: e.Name}, port: e.Port}
}
