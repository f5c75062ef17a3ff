package discovery

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
)

const lookupTimeout = 10 * time.Second

// dnsName is a name whose records list peers.
type dnsName struct {
	name string
	// port goes with A and AAAA records. SRV records bring their own.
	port string
}

// parseDNSName reads "name" or "name:port". A name that starts with an
// underscore, like "_ib._tcp.example.org", stands for SRV records.
func parseDNSName(text string, defaultPort int) (dnsName, error) {
	addresses, err := hostlist.ParseHosts(defaultPort, text)
	if err != nil {
		return dnsName{}, fmt.Errorf("DNS name: %w", err)
	}
	if len(addresses) != 1 {
		return dnsName{}, fmt.Errorf("DNS name %.80q: want one name, with or without a port", text)
	}
	var parsed dnsName
	parsed.name, parsed.port, _ = net.SplitHostPort(addresses[0]) // ParseHosts has joined them.
	if parsed.isService() && strings.Contains(text, ":") {
		return dnsName{}, fmt.Errorf("DNS name %.80q: SRV records give the port, so the name takes none", text)
	}
	return parsed, nil
}

func (d dnsName) isService() bool { return strings.HasPrefix(d.name, "_") }

func (d dnsName) lookUp(ctx context.Context, resolver *net.Resolver) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var found []string
	if d.isService() {
		_, records, err := resolver.LookupSRV(ctx, "", "", d.name)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if target := strings.TrimSuffix(record.Target, "."); target != "" { // RFC 2782: "." means no service.
				found = append(found, net.JoinHostPort(target, strconv.Itoa(int(record.Port))))
			}
		}
	} else {
		addresses, err := resolver.LookupNetIP(ctx, "ip", d.name)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			found = append(found, net.JoinHostPort(address.Unmap().String(), d.port))
		}
	}
	return hostlist.ParseHosts(0, found...) // Each has its port.
}
