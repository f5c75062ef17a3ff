package discovery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// jsonGroups takes the targets out of valid JSON one at a time. Decoded whole, a large file would take
// many times its size in memory.
type jsonGroups struct {
	decoder *json.Decoder
	hosts   *hostlist.Set
}

func parseJSON(data []byte, hosts *hostlist.Set) error {
	j := jsonGroups{json.NewDecoder(bytes.NewReader(data)), hosts}
	if err := j.each('[', j.group); err != nil {
		line := 1 + bytes.Count(data[:j.decoder.InputOffset()], []byte("\n"))
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

func (j jsonGroups) group() error {
	return j.each('{', func() error {
		key, err := j.text()
		switch {
		case err != nil:
			return err
		case strings.EqualFold(key, "targets"):
			return j.each('[', j.target)
		case strings.EqualFold(key, "labels"):
			return j.each('{', j.skipText)
		default:
			return unknownField(key)
		}
	})
}

func (j jsonGroups) target() error {
	list, err := j.text()
	if err != nil {
		return err
	}
	return j.hosts.Add(list)
}

// each calls item until the array or object that comes next has ended. A null counts as an empty one.
func (j jsonGroups) each(opening json.Delim, item func() error) error {
	token, err := j.decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return notFileSD("expected %q, not %.80q", opening, fmt.Sprint(token))
	}
	for j.decoder.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = j.decoder.Token()
	return err
}

// text reads a key or a single value. A null is empty.
func (j jsonGroups) text() (string, error) {
	token, err := j.decoder.Token()
	if err != nil || token == nil {
		return "", err
	}
	if _, nested := token.(json.Delim); nested {
		return "", notFileSD("expected text, not %q", token)
	}
	return fmt.Sprint(token), nil
}

func (j jsonGroups) skipText() error {
	_, err := j.text()
	return err
}
