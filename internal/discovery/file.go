package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// maxFileSize leaves room for MaxHosts targets, each in a group with labels.
const maxFileSize = 32 << 20

// targetGroup is one element of Prometheus's file_sd format.
type targetGroup struct {
	Targets []string `json:"targets" yaml:"targets"`
	// Labels are accepted and not used.
	Labels map[string]string `json:"labels" yaml:"labels"`
}

// structured matches the start of a JSON or YAML document, after any comments.
// No host list starts this way, not even "[::1]:19316" or "[1-4]node".
var structured = regexp.MustCompile(`^(\s*#.*\n)*\s*(\[\s*[{\]#"']|[-{]|(targets|labels):\s)`)

// errUnwritten is what a failed export leaves. Prometheus too refuses it in
// JSON, where no peers are written [], and accepts it in YAML.
var errUnwritten = errors.New("the file is empty, which is not JSON")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readFile reads a peer file: file_sd JSON or YAML, or lines of host lists.
func readFile(path string, defaultPort int) ([]string, error) {
	data, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".json") && len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s: %w", path, errUnwritten)
	}
	addresses, err := parseFile(data, defaultPort)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return addresses, nil
}

func parseFile(data []byte, defaultPort int) ([]string, error) {
	if content := lineEnds.Replace(string(data)); !structured.MatchString(content) {
		return parseLines(content, defaultPort)
	}
	groups, err := decodeGroups(data)
	if err != nil {
		return nil, fmt.Errorf("not a list of groups with targets, as in Prometheus's file_sd: %w", err)
	}
	var targets []string
	for _, group := range groups {
		targets = append(targets, group.Targets...)
	}
	return ParseHosts(defaultPort, targets...)
}

func parseLines(lines string, defaultPort int) ([]string, error) {
	hosts := hostSet{defaultPort: defaultPort}
	number := 0
	for line := range strings.Lines(lines) {
		number++
		list, _, _ := strings.Cut(line, "#")
		if err := hosts.addList(list); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return hosts.addresses, nil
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
