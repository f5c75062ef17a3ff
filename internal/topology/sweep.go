package topology

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

var errNoLinks = errors.New(`no "links": want the output of fabric links --format=json`)

// parseSweep finds the switches of this host's ports, by their GUIDs. It reads
// one link at a time, since 10,000 nodes have 100 MB of them.
func parseSweep(file io.Reader, own map[health.EndID]host.PortID) (ports []health.DeclaredPort, err error) {
	decoder := json.NewDecoder(file)
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	found := false
	for decoder.More() {
		key, err := decoder.Token()
		if err == nil && key == "links" {
			found = true
			ports, err = parseLinks(decoder, own)
		} else if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return nil, fmt.Errorf("at byte %d: %w", decoder.InputOffset(), err)
		}
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("it is cut short: %w", err)
	}
	if !found {
		return nil, errNoLinks
	}
	return ports, nil
}

func parseLinks(decoder *json.Decoder, own map[health.EndID]host.PortID) (ports []health.DeclaredPort, err error) {
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return nil, cmp.Or(err, errNoLinks)
	}
	for decoder.More() {
		var cable struct {
			Ends []health.End `json:"ends"`
		}
		if err := decoder.Decode(&cable); err != nil {
			return nil, err
		}
		for i, near := range cable.Ends {
			if id, isOwn := own[near.EndID]; isOwn && len(cable.Ends) == 2 && len(ports) < len(own) {
				far := cable.Ends[1-i]
				name := []rune(text.Printable(far.Name))
				ports = append(ports, health.DeclaredPort{Port: id, Switch: far.GUID, Name: string(name[:min(len(name), maxName)])})
			}
		}
	}
	_, err = decoder.Token()
	return ports, err
}
