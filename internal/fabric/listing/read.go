package listing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
)

var errNoLinks = errors.New(`no "links": want the output of fabric links --format=json`)

// ReadLinks visits the links of a listing's JSON that have both ends. It reads
// one link at a time, since 10,000 nodes have 100 MB of them.
func ReadLinks(file io.Reader, visit func(from, to graph.End) error) error {
	decoder := json.NewDecoder(file)
	if _, err := decoder.Token(); err != nil {
		return err
	}
	found := false
	for decoder.More() {
		key, err := decoder.Token()
		if err == nil && key == "links" {
			found = true
			err = readList(decoder, visit)
		} else if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return fmt.Errorf("at byte %d: %w", decoder.InputOffset(), err)
		}
	}
	if _, err := decoder.Token(); err != nil {
		return fmt.Errorf("it is cut short: %w", err)
	}
	if !found {
		return errNoLinks
	}
	return nil
}

func readList(decoder *json.Decoder, visit func(from, to graph.End) error) error {
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return cmp.Or(err, errNoLinks)
	}
	for decoder.More() {
		var cable struct {
			Ends []graph.End `json:"ends"`
		}
		err := decoder.Decode(&cable)
		if err == nil && len(cable.Ends) == 2 {
			err = visit(cable.Ends[0], cable.Ends[1])
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
