package plan

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// portList is the output of a command that writes a line for each port. Its GUIDs are those of ports, which on some
// adapters are not their node's.
type portList struct {
	command string
	// cabled matches a port that has a cable, in the groups guid, name and port for the near end, and the same with a 2
	// for the far one. empty matches any other port.
	cabled, empty *regexp.Regexp
}

var portLists = []portList{
	{
		// SW  2  1 0x0002c90300a1b2c0 4x NDR - CA  7  1 0x0002c90300000101 ( 'leaf-1' - 'gpu01 mlx5_0' )
		command: "ibnetdiscover -p",
		cabled: regexp.MustCompile(`^(?:SW|CA|RT)\s+\d+\s+(?P<port>\d+)\s+(?P<guid>0x\w{16})\s[^'-]*-\s+` +
			`(?:SW|CA|RT)\s+\d+\s+(?P<port2>\d+)\s+(?P<guid2>0x\w{16})\s+\(\s*'(?P<name>.*?)'\s+-\s+'(?P<name2>.*)'\s*\)$`),
		empty: regexp.MustCompile(`^(?:SW|CA|RT)\s+\d+\s+\d+\s+0x\w{16}\s[^'-]*'.*'$`),
	},
	{
		// 0x0002c90300a1b2c0 " leaf-1"  2  1[  ] ==( 4X 106.25 Gbps Active/ LinkUp)==> 0x0002c90300000101  7  1[  ] "gpu01 mlx5_0" ( )
		command: "iblinkinfo -l",
		cabled: regexp.MustCompile(`^(?P<guid>0x\w{16})\s+"(?P<name>.*)"\s+\d+\s+(?P<port>\d+)\[[\s\d]*\]\s+==\([^"]*\)==>\s+` +
			`(?P<guid2>0x\w{16})\s+\d+\s+(?P<port2>\d+)\[[\s\d]*\]\s+"(?P<name2>.*)"\s+\([^"]*\)$`),
		empty: regexp.MustCompile(`^0x\w{16}\s+".*\)==>\s+(?:\[\s*\]\s+""\s+\(\s*\)|"Port not available")$`),
	},
}

var errGroupedLinks = errors.New("it is the output of iblinkinfo without -l, which leaves out the far ends' GUIDs; " +
	"save that of iblinkinfo -l")

// portListOf returns nil unless a line of the file's head is one of a port list.
func portListOf(head []byte) *portList {
	for line := range strings.Lines(string(head)) {
		line = strings.TrimSpace(line)
		for i := range portLists {
			if list := &portLists[i]; list.cabled.MatchString(line) || list.empty.MatchString(line) {
				return list
			}
		}
	}
	return nil
}

func (l *portList) parse(input io.Reader, b *builder) error {
	return eachLine(input, func(line string, number int) error {
		groups := l.cabled.FindStringSubmatch(line)
		switch {
		case groups != nil:
			from, fromErr := l.end(groups, "")
			to, toErr := l.end(groups, "2")
			if fromErr == nil && toErr == nil {
				return b.addCable([2]end{from, to}, "line", number)
			}
		case line == "" || line[0] == '#' || l.empty.MatchString(line):
			return nil
		}
		return fmt.Errorf("%.40q is not a whole line of %s", line, l.command)
	})
}

func (l *portList) end(groups []string, suffix string) (end, error) {
	group := func(name string) string { return groups[l.cabled.SubexpIndex(name+suffix)] }
	guid, guidErr := link.ParseGUID(group("guid"))
	port, portErr := strconv.Atoi(group("port"))
	node := cabling.PlannedNode{GUID: guid, Name: strings.TrimSpace(group("name"))}
	return end{PlannedNode: node, port: port}, errors.Join(guidErr, portErr)
}

// eachLine trims each line, and adds its number to an error.
func eachLine(input io.Reader, read func(line string, number int) error) error {
	lines := bufio.NewScanner(input)
	number := 1
	for ; lines.Scan(); number++ {
		if err := read(strings.TrimSpace(lines.Text()), number); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return nil
}
