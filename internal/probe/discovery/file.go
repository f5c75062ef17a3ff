package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

// maxFileSize leaves room for MaxHosts targets, each in a group with labels.
const maxFileSize = 32 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %d bytes", maxFileSize)

// structured matches the start of a JSON or YAML document.
// No host list starts this way, not even "[::1]:19316" or "[1-4]node".
var structured = regexp.MustCompile(`^(\[\s*[{\]#"']|[-{]|(targets|labels):\s)`)

// errUnwritten is the error for an empty JSON file, which is what a failed export leaves. Prometheus
// refuses that too, since an empty list is written [], but it accepts an empty YAML file.
var errUnwritten = errors.New("the file is empty, which is not JSON")

// readFile reads a peer file: file_sd JSON or YAML, or lines of host lists.
func readFile(path string, defaultPort int) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	in := newInput(file)
	in.skipWhile(isBlank)
	if in.done() && strings.EqualFold(filepath.Ext(path), ".json") {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(in.err, errUnwritten))
	}
	addresses, err := parseFile(in, defaultPort)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return addresses, nil
}

// parseFile never holds a whole file. A YAML library would need over a hundred times its size.
func parseFile(in *input, defaultPort int) ([]string, error) {
	hosts := &hostlist.Set{DefaultPort: defaultPort}
	parse := parseLines
	in.skipBlank()
	if structured.Match(in.head()) {
		parse = streamGroups
	}
	if err := parse(in, hosts); err != nil || in.err != nil {
		return nil, cmp.Or(in.err, err)
	}
	return hosts.Addresses, nil
}

func parseLines(in *input, hosts *hostlist.Set) error {
	for in.skipBlank(); !in.done(); in.skipBlank() {
		line := in.line
		inBrackets := false
		item := in.takeUntil(func(c byte) bool {
			inBrackets = c == '[' || inBrackets && c != ']'
			return c == '#' || c == '\n' || !inBrackets && (c == ',' || isBlank(c))
		})
		if err := hosts.AddList(item); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		in.accept(',')
	}
	return nil
}

func notFileSD(cause error) error {
	return fmt.Errorf("not a list of groups with targets, as in Prometheus's file_sd: %w", cause)
}
