package hostlist

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

var hostLists = map[string]string{
	"":                     "",
	"gpu1":                 "gpu1:9",
	"GPU1.Example.org.:80": "gpu1.example.org.:80",
	" a, b\tc,,a ":         "a:9 b:9 c:9",
	"# ours\r\ngpu1 slots=4 max_slots=8\r\ngpu2\tSlots = 4 # spare\r\ngpu1": "gpu1:9 gpu2:9",
	"gpu[008-010,200]":        "gpu008:9 gpu009:9 gpu010:9 gpu200:9",
	"gpu[9-10]:7,cpu[1, 3]":   "gpu9:7 gpu10:7 cpu1:9 cpu3:9",
	"r[1-2]-n[1,5]-ib":        "r1-n1-ib:9 r1-n5-ib:9 r2-n1-ib:9 r2-n5-ib:9",
	"[1-2]node":               "1node:9 2node:9",
	"192.0.2.[1-2]":           "192.0.2.1:9 192.0.2.2:9",
	"[::1]:80,[::1],::1":      "[::1]:80 [::1]:9",
	"[2001:DB8:0::1]:80":      "[2001:db8::1]:80",
	"[fe80::1%ib0]:80":        "[fe80::1%ib0]:80",
	"::ffff:192.0.2.1":        "192.0.2.1:9",
	"a:080,a:80,node_1":       "a:80 node_1:9",
	"n[000000001-000000001]x": "n000000001x:9",
}

var badHostLists = map[string]string{
	"gpu[1-":                    "brackets do not pair",
	"gpu1]":                     "brackets do not pair",
	"gpu[1-[2]]":                "brackets do not pair",
	"gpu[]":                     "not a number",
	"gpu[a-c]":                  "not a number",
	"gpu[+1]":                   "not a number",
	"gpu[5-1]":                  "backwards",
	"gpu[0000000001]":           "digits",
	"gpu1:":                     "port",
	"gpu1:0":                    "port",
	"gpu1:65536":                "port",
	":80":                       "missing",
	"http://gpu1:80":            "URL",
	"gpu1/metrics":              "letters",
	"user@gpu1":                 "letters",
	"gpü1":                      "letters",
	"a..b":                      "letters",
	"-a":                        "letters",
	"a:b:c":                     "IPv6",
	"[::1":                      "IPv6",
	"192.0.2.[255-256]":         "IPv4",
	"10.1":                      "IPv4",
	strings.Repeat("a", 300):    "longer",
	strings.Repeat("a[1]", 300): "longer",
}

func TestParseHosts(t *testing.T) {
	for list, want := range hostLists {
		if got, err := ParseHosts(9, list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, %v; want %s", list, got, err, want)
		}
	}
	for list, cause := range badHostLists {
		if _, err := ParseHosts(9, "fine,"+list); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: got %v, want an error with %q", list, err, cause)
		}
	}
}

func TestTheLimitOfHosts(t *testing.T) {
	if hosts, err := ParseHosts(9, "n[1-100000]", "n1"); err != nil || len(hosts) != MaxHosts {
		t.Errorf("a list at the limit gave %d hosts, %v", len(hosts), err)
	}
	for _, list := range []string{"n[1-100000],m", strings.Repeat("n[1-1000],", 1000)} {
		if _, err := ParseHosts(9, list); !errors.Is(err, ErrTooManyHosts) {
			t.Errorf("%.40q: got %v", list, err)
		}
	}
	for _, list := range []string{"n[0-100000]", "n[1-99999999999999]", "n[1-60000,1-60000]", "a[1-999]b[1-999]c[1-999]d[1-999]"} {
		allocations := testing.AllocsPerRun(1, func() {
			if _, err := ParseHosts(9, list); !errors.Is(err, ErrTooManyHosts) {
				t.Errorf("%q: got %v", list, err)
			}
		})
		if allocations > 50 {
			t.Errorf("%q was expanded before it was refused: %g allocations", list, allocations)
		}
	}
}

func TestARangeEqualsItsHostsWrittenOut(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		prefix, suffix := rapid.StringMatching(`[a-z][a-z0-9-]{0,5}`).Draw(t, "prefix"), rapid.StringMatching(`(-ib|\.example)?`).Draw(t, "suffix")
		var ranges, hosts []string
		for range rapid.IntRange(1, 4).Draw(t, "ranges") {
			first, width := rapid.IntRange(0, 120).Draw(t, "first"), rapid.IntRange(1, 4).Draw(t, "width")
			last := first + rapid.IntRange(0, 15).Draw(t, "more")
			ranges = append(ranges, fmt.Sprintf("%0*d-%0*d", width, first, width, last))
			for number := first; number <= last; number++ {
				if host := fmt.Sprintf("%s%0*d%s:9", prefix, width, number, suffix); !slices.Contains(hosts, host) {
					hosts = append(hosts, host)
				}
			}
		}
		if got, err := ParseHosts(9, prefix+"["+strings.Join(ranges, ",")+"]"+suffix); err != nil || !slices.Equal(got, hosts) {
			t.Fatalf("got %q, %v; want %q", got, err, hosts)
		}
	})
}

// checkAddresses wants addresses that can be dialed, and that parse to themselves.
func checkAddresses(t *testing.T, addresses []string) {
	for _, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			t.Fatal(err)
		}
	}
	if again, err := ParseHosts(1, addresses...); err != nil || !slices.Equal(again, addresses) {
		t.Fatalf("%.200q parses again as %.200q, %v", addresses, again, err)
	}
}

func FuzzParseHosts(f *testing.F) {
	for _, lists := range []map[string]string{hostLists, badHostLists} {
		for list := range lists {
			f.Add(list)
		}
	}
	f.Fuzz(func(t *testing.T, list string) {
		if addresses, err := ParseHosts(9, list); err == nil {
			checkAddresses(t, addresses)
		}
	})
}
