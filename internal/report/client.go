package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// StatusPath is where an exporter serves its Host as JSON.
const StatusPath = "/api/v1/status"

// Client asks running exporters for their reports.
type Client struct {
	HTTP *http.Client
	// Scheme is http or https.
	Scheme string
	// Timeout bounds each host, and Parallel the hosts that are asked at once.
	Timeout  time.Duration
	Parallel int
}

// Ask returns a member for every address, in order, even when ctx ends early.
// It calls done, from any goroutine, as each host is settled.
func (c *Client) Ask(ctx context.Context, addresses []string, done func()) []Member {
	members := make([]Member, len(addresses))
	var group errgroup.Group
	group.SetLimit(c.Parallel)
	for i, address := range addresses {
		group.Go(func() error {
			defer done()
			body, err := c.fetch(ctx, address, "")
			members[i] = c.member(ctx, address, body, err)
			return nil
		})
	}
	_ = group.Wait()
	return members
}

// member turns the result of fetch into a Member.
func (c *Client) member(ctx context.Context, address string, body []byte, err error) Member {
	var host *Host
	if err == nil {
		host, err = ParseHost(body)
	}
	if err != nil {
		return silentMember(address, harmless(c.explain(ctx, err)))
	}
	return Member{Address: address, Host: *host}
}

func silentMember(address, cause string) Member {
	return Member{Address: address, Error: cause, Host: Host{Status: problem.LevelUnknown}}
}

func (c *Client) fetch(ctx context.Context, address, query string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	location := url.URL{Scheme: c.Scheme, Host: address, Path: StatusPath, RawQuery: query}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, refusal(response.StatusCode, body)
	}
	return body, nil
}

func refusal(code int, body []byte) error {
	status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s: it wants valid credentials, which --hosts.http-config-file supplies", status)
	case http.StatusBadRequest:
		return fmt.Errorf("%s: if it serves TLS, give --hosts.scheme=https", status)
	case http.StatusServiceUnavailable:
		return fmt.Errorf("%s: %.200s", status, bytes.TrimSpace(body))
	default:
		return fmt.Errorf("%s: is that ib_exporter's web port?", status)
	}
}

// explain says why a request failed. It leaves out the address, so that hosts with the same error
// share a line of the report.
func (c *Client) explain(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return "interrupted before it answered"
	}
	if errors.Is(err, context.DeadlineExceeded) || os.IsTimeout(err) {
		return fmt.Sprintf("no answer within %s", c.Timeout)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot resolve the name: " + lookup.Err
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
