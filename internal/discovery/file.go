package discovery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFileSize leaves room for MaxHosts targets, each in a group with labels.
const maxFileSize = 32 << 20

// targetGroup is one element of Prometheus's file_sd format.
type targetGroup struct {
	Targets []string `json:"targets" yaml:"targets"`
	// Labels are accepted and not used.
	Labels map[string]string `json:"labels" yaml:"labels"`
}

// structured matches the start of a JSON or YAML document.
// No host list starts this way, not even "[::1]:19316" or "[1-4]node".
var structured = regexp.MustCompile(`^(\[\s*[{\]#"']|[-{]|(targets|labels):\s)`)

// errUnwritten is what a failed export leaves. Prometheus too refuses it in
// JSON, where no peers are written [], and accepts it in YAML.
var errUnwritten = errors.New("the file is empty, which is not JSON")

// readFile reads a peer file: file_sd JSON or YAML, or lines of host lists.
func readFile(path string, defaultPort int) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in := newInput(file)
	if strings.EqualFold(filepath.Ext(path), ".json") && len(bytes.TrimSpace(in.head())) == 0 && in.small() {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(in.err, errUnwritten))
	}
	addresses, err := parseFile(in, defaultPort)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return addresses, nil
}

// parseFile never holds more of a file than its head.
func parseFile(in *input, defaultPort int) ([]string, error) {
	hosts, parse := &hostSet{defaultPort: defaultPort}, parseLines
	small, whole := in.small(), bytes.Clone(in.head())
	in.skipBlank()
	if structured.Match(in.head()) {
		parse = streamGroups
		if small {
			parse = func(_ *input, hosts *hostSet) error { return parseGroups(whole, hosts) }
		}
	}
	if err := parse(in, hosts); err != nil || in.err != nil {
		return nil, cmp.Or(in.err, err)
	}
	return hosts.addresses, nil
}

func parseLines(in *input, hosts *hostSet) error {
	for in.skipBlank(); !in.done(); in.skipBlank() {
		line, inBrackets := in.line, false
		item := in.takeUntil(func(c byte) bool {
			inBrackets = c == '[' || inBrackets && c != ']'
			return c == '#' || c == '\n' || !inBrackets && (c == ',' || isBlank(c))
		})
		if err := hosts.addList(item); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		in.accept(',')
	}
	return nil
}

func notFileSD(cause error) error {
	return fmt.Errorf("not a list of groups with targets, as in Prometheus's file_sd: %w", cause)
}

func parseGroups(data []byte, hosts *hostSet) error {
	groups, err := decodeGroups(data)
	if err != nil {
		return notFileSD(err)
	}
	for _, group := range groups {
		for _, target := range group.Targets {
			if err := hosts.addList(target); err != nil {
				return err
			}
		}
	}
	return nil
}

// decodeGroups refuses unknown keys, as Prometheus does: a misspelt "targets"
// would otherwise empty the list.
func decodeGroups(data []byte) ([]targetGroup, error) {
	var groups []targetGroup
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&groups)
		return groups, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		var document []targetGroup
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return groups, nil
		} else if err != nil {
			return nil, err
		}
		groups = append(groups, document...)
	}
}
