package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/slurmconf"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// maxFileSize leaves room for hostlist.MaxHosts targets, each in a group with labels.
const maxFileSize = 32 << 20

// structured matches the first line of a JSON or YAML document.
// No host list starts this way, not even "[::1]:19316" or "[1-4]node".
var structured = regexp.MustCompile(`^(\[\s*([{\]"']|$)|[-{]|(targets|labels):(\s|$))`)

var (
	// rankCount matches a line of MPICH's and Intel MPI's hostfiles, HOST:RANKS. That is told from a port by its
	// size, since only root may listen below 1024, and a fleet that does has that port as its default.
	rankCount = regexp.MustCompile(`^([\w.-]+):(?:[1-9]\d{0,2}|10[01]\d|102[0-3])(\s+\w+=.*)?$`)
	slurmLine = regexp.MustCompile(`(?i)^(include\s+\S+\.conf$|(switch|block|node|cluster)name\s*=)`)
)

// errUnwritten is the error for an empty JSON file, which is what a failed export leaves. Prometheus
// refuses that too, since an empty list is written [], but it accepts an empty YAML file.
var errUnwritten = errors.New("the file is empty, which is not JSON")

// readFile reads a peer file: file_sd JSON or YAML, or lines of host lists as in an MPI hostfile.
func readFile(path string, defaultPort int) ([]string, error) {
	data, err := text.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 && strings.EqualFold(filepath.Ext(path), ".json") {
		return nil, fmt.Errorf("%s: %w", path, errUnwritten)
	}
	addresses, err := parseFile(data, defaultPort)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return addresses, nil
}

// readSlurm reads the nodes of Slurm's directory, and gives watch the files on which they depend.
func readSlurm(dir string, port int, watch func(path string)) ([]string, error) {
	addresses, err := slurmconf.NewReader(watch).Addresses(dir)
	if err != nil {
		return nil, err
	}
	return hostlist.ParseHosts(port, addresses...)
}

// parseFile tells the format from the content.
func parseFile(data []byte, defaultPort int) ([]string, error) {
	hosts := hostlist.NewSet(defaultPort)
	var err error
	switch {
	case !isStructured(data):
		err = parseLines(data, hosts)
	case json.Valid(data):
		err = parseJSON(data, hosts)
	default:
		err = parseYAML(data, hosts)
	}
	if err != nil {
		return nil, err
	}
	return hosts.Addresses(), nil
}

func isStructured(data []byte) bool {
	for _, line := range contentLines(data) {
		return structured.Match(line)
	}
	return false
}

func parseLines(data []byte, hosts *hostlist.Set) error {
	for number, line := range contentLines(data) {
		if slurmLine.Match(line) {
			return fmt.Errorf("line %d: this is one of Slurm's files; give its directory to --probe.peer-slurm", number)
		}
		if err := hosts.Add(string(rankCount.ReplaceAll(line, []byte("$1$2")))); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// contentLines yields each line that holds more than a comment, with its number and without the comment.
// A line ends in LF, CRLF or CR.
func contentLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for lines := range bytes.Lines(data) {
			for line := range bytes.SplitSeq(bytes.TrimRight(lines, "\r\n"), []byte("\r")) {
				number++
				line, _, _ = bytes.Cut(line, []byte("#"))
				line = bytes.TrimSpace(line)
				if len(line) > 0 && !yield(number, line) {
					return
				}
			}
		}
	}
}

// notFileSD is the error for a document that has another shape than Prometheus's file_sd.
func notFileSD(format string, arguments ...any) error {
	return fmt.Errorf("not a list of groups with targets, as in Prometheus's file_sd: "+format, arguments...)
}

// unknownField refuses a key as Prometheus does, since a misspelt "targets" would otherwise empty the list.
func unknownField(name string) error { return notFileSD("unknown field %.80q", name) }
