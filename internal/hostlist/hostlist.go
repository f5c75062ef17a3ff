// Package hostlist reads lists of hosts in Slurm's notation, such as gpu[001-064].
package hostlist

import (
	"errors"
	"fmt"
	"iter"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxHosts is the most entries that a list may expand to.
	MaxHosts = 100_000
	// maxHostLength is the longest name that DNS allows, with its final dot.
	maxHostLength = 254
	// maxRangeDigits keeps a range's arithmetic far from overflow.
	maxRangeDigits = 9
)

// ErrTooManyHosts is the error for a list that expands past MaxHosts.
var ErrTooManyHosts = fmt.Errorf("more than the limit of %d hosts", MaxHosts)

// ParseHosts expands lists whose items are separated by commas or spaces. An item is "host",
// "host:port", "[v6]:port" or a Slurm host list such as "gpu[001-128,200]". It returns lower-case
// "host:port" addresses in the order written, each once. It resolves no name.
func ParseHosts(defaultPort int, lists ...string) ([]string, error) {
	hosts := NewSet(defaultPort)
	for _, list := range lists {
		if err := hosts.Add(list); err != nil {
			return nil, err
		}
	}
	return hosts.Addresses(), nil
}

// Set is ParseHosts for lists that come one at a time, such as the lines of a file.
type Set struct {
	defaultPort int
	addresses   []string
	seen        map[string]bool
	// repeats counts addresses that were given again. They cost time too, so
	// they have a limit of their own.
	repeats int
}

// maxRepeats lets several sources each name the same full-size cluster.
const maxRepeats = 4 * MaxHosts

// NewSet returns an empty Set.
func NewSet(defaultPort int) *Set { return &Set{defaultPort: defaultPort, seen: map[string]bool{}} }

// hostfileExtras matches what the hostfiles of Open MPI, MPICH and DeepSpeed have beside hosts: settings and comments.
var hostfileExtras = regexp.MustCompile(
	`(?i)\s(?:(?:max[-_]?)?(?:slots|count|cpu)(?:[-_]max)?|username|user|ifhn|binding)[ \t]*=[ \t]*[^\s#]+` +
		`|(?:^|\s)#[^\r\n]*`)

// Add adds the hosts of one list, which may be the text of an MPI hostfile.
func (s *Set) Add(list string) error {
	if strings.ContainsAny(list, "=#") {
		list = hostfileExtras.ReplaceAllString(list, " ")
	}
	for item := range items(list) {
		if err := s.addItem(item); err != nil {
			return fmt.Errorf("host %.80q: %w", item, err)
		}
	}
	return nil
}

// Addresses are those of every list so far, as ParseHosts returns them.
func (s *Set) Addresses() []string { return s.addresses }

// items splits a list at the commas and spaces that are outside brackets.
func items(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := list; rest != ""; {
			var item string
			item, rest = cutItem(rest)
			if item != "" && !yield(item) {
				return
			}
		}
	}
}

func cutItem(list string) (item, rest string) {
	inBrackets := false
	for i, r := range list {
		switch {
		case r == '[':
			inBrackets = true
		case r == ']':
			inBrackets = false
		case !inBrackets && (r == ',' || unicode.IsSpace(r)):
			return list[:i], list[i+utf8.RuneLen(r):]
		}
	}
	return list, ""
}

func (s *Set) addItem(item string) error {
	if strings.Contains(item, "://") {
		return errors.New("write host or host:port, not a URL")
	}
	name, port, err := splitPort(item, s.defaultPort)
	if err != nil {
		return err
	}
	if strings.Contains(name, ":") {
		ip, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
		bracketsPair := strings.HasPrefix(name, "[") == strings.HasSuffix(name, "]")
		if err != nil || !bracketsPair || !validName(ip.Zone()) {
			return errors.New("not host, host:port or [IPv6 address]:port")
		}
		return s.add(ip.Unmap().String(), port)
	}
	pattern, err := parsePattern(strings.ToLower(name))
	if err != nil {
		return err
	}
	return pattern.expand("", func(host string) error {
		if err := checkHost(host); err != nil {
			return err
		}
		return s.add(host, port)
	})
}

func (s *Set) add(host string, port int) error {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	switch {
	case s.seen[address] && s.repeats < maxRepeats:
		s.repeats++
		return nil
	case s.seen[address] || len(s.addresses) == MaxHosts:
		return ErrTooManyHosts
	}
	s.seen[address] = true
	s.addresses = append(s.addresses, address)
	return nil
}

// splitPort takes off a final ":port". A bare IPv6 address has none.
func splitPort(item string, defaultPort int) (name string, port int, err error) {
	colon := strings.LastIndexByte(item, ':')
	bareIPv6 := strings.Count(item, ":") > 1 && !strings.HasSuffix(item[:colon], "]")
	if colon < 0 || bareIPv6 {
		return item, defaultPort, nil
	}
	number, err := strconv.ParseUint(item[colon+1:], 10, 16)
	if err != nil || number == 0 {
		return "", 0, errors.New("the port must be a number from 1 to 65535")
	}
	return item[:colon], int(number), nil
}

// checkHost refuses what is neither a host name nor an IP address.
func checkHost(host string) error {
	switch {
	case host == "":
		return errors.New("the host name is missing")
	case len(host) > maxHostLength:
		return errors.New("longer than a host name may be")
	case !validName(host) || host[0] == '-' || host[0] == '.' || strings.Contains(host, ".."):
		return errors.New("a host name is letters, digits, '-' and '_', with single dots between its parts")
	}
	if strings.Trim(host, "0123456789.") == "" {
		if _, err := netip.ParseAddr(host); err != nil {
			return fmt.Errorf("%s is not an IPv4 address", host)
		}
	}
	return nil
}

func validName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		allowed := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r)
		return r > unicode.MaxASCII || !allowed
	})
}
