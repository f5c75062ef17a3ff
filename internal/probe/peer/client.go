package peer

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// Client calls other exporters. Each call has a connection of its own, straight
// to the address given: it uses no proxy and follows no redirect.
type Client struct {
	Credentials *Credentials
	Engine      *engine.Engine
	Transport   probe.Transport
	// Duration, MessageSize and Queues are those of engine.Spec.
	Duration    time.Duration
	MessageSize int
	Queues      int
}

// Hello exchanges introductions with the exporter at a host:port address.
func (c *Client) Hello(ctx context.Context, address string, self Hello) (Hello, error) {
	var answer Hello
	err := c.request(ctx, address, helloPath, &self, &answer)
	return answer, err
}

// Route returns the port that carries IP traffic to an address, or the zero
// Port. It sends nothing to that address.
func (c *Client) Route(ctx context.Context, address string, ports []engine.Port) engine.Port {
	if len(ports) == 0 {
		return engine.Port{}
	}
	conn, err := (&net.Dialer{Timeout: exchangeTimeout}).DialContext(ctx, "udp", address)
	if err != nil {
		return engine.Port{}
	}
	defer conn.Close()
	return engine.Carrier(ports, conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr())
}

// exchange makes one request and keeps its connection open while use runs.
func (c *Client) exchange(
	ctx context.Context, address, path string, body message, use func(*http.Response, *channel) error,
) error {
	request, err := c.newRequest(address, path, body)
	if err != nil {
		return probe.Errorf(probe.Protocol, "%w", err)
	}
	token, certified := c.Credentials.clientTLS(request.URL.Hostname())
	if token == nil && certified == nil {
		return probe.Errorf(probe.Unauthorized, "the token is missing: set --probe.token-file")
	}
	deadline := time.Now().Add(exchangeTimeout)
	// Every read has a deadline, so keep-alives would only cost system calls.
	raw, err := (&net.Dialer{Deadline: deadline, KeepAlive: -1}).DialContext(ctx, "tcp", address)
	if err != nil {
		return orCanceled(ctx, connectionError(err))
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	_ = raw.SetDeadline(deadline) // on a closed connection, the handshake fails anyway

	conn := raw
	if token != nil {
		proven := tls.Client(raw, token)
		if err := proven.Handshake(); err != nil {
			return orCanceled(ctx, tokenError(err))
		}
		conn = proven
	}
	if certified != nil {
		conn = tls.Client(conn, certified)
	}
	headers := &io.LimitedReader{R: conn, N: maxMessage}
	session := &channel{Conn: conn, reader: bufio.NewReader(headers)}
	// A server that refuses a certificate may close first, and says why in what it has sent.
	writeErr := request.Write(conn)
	if errors.As(writeErr, new(*tls.CertificateVerificationError)) {
		return connectionError(writeErr)
	}
	if order, isOrder := body.(*Order); isOrder {
		session.allow(order.Limit() + exchangeTimeout)
	}
	response, err := http.ReadResponse(session.reader, request) //nolint:bodyclose // Close would drain an endless body.
	if err != nil {
		return orCanceled(ctx, connectionError(err))
	}
	headers.N = math.MaxInt64
	return orCanceled(ctx, use(response, session))
}

func (c *Client) newRequest(address, path string, body message) (*http.Request, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.URL.Host = address
	request.Header.Set("Content-Type", "application/json")
	if path == sessionPath {
		request.Header.Set("Connection", "Upgrade")
		request.Header.Set("Upgrade", upgradeName)
	}
	return request, nil
}

func orCanceled(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return &probe.Error{Reason: probe.Canceled, Err: ctx.Err()}
	}
	return err
}

// tokenError explains a failure of the handshake that proves the token.
func tokenError(err error) error {
	switch {
	case errors.Is(err, errNoProof):
		return probe.Errorf(probe.Unauthorized, "the peer did not prove that it has the token: %w", err)
	case isRemoteAlert(err):
		return probe.Errorf(probe.Unauthorized, "the peer refused the handshake: the token is wrong, or the peer has none")
	case errors.As(err, new(tls.RecordHeaderError)):
		return probe.Errorf(probe.PeerDown,
			"no exporter answers with TLS: is this the peer's --probe.listen-address, and is its version the same?")
	default:
		return connectionError(err)
	}
}

// isRemoteAlert recognizes how crypto/tls reports an alert from the other end.
func isRemoteAlert(err error) bool {
	operation, isOperation := errors.AsType[*net.OpError](err)
	return isOperation && operation.Op == "remote error"
}

func connectionError(err error) error {
	cause := cleanText(err.Error(), maxText)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return probe.Errorf(probe.Unauthorized, "the peer's certificate is not trusted: %s", cause)
	case isRemoteAlert(err):
		return probe.Errorf(probe.Unauthorized, "the peer refused the TLS handshake: %s", cause)
	case errors.As(err, new(tls.RecordHeaderError)):
		return probe.Errorf(probe.Protocol, "the peer does not use TLS: %s", cause)
	default:
		return probe.Errorf(probe.PeerDown, "no exporter answers: %s", cause)
	}
}

// refusal turns an unwanted response into an error, with the peer's hello if it gave one.
func refusal(response *http.Response) (Hello, error) {
	var body frame
	if readMessage(response.Body, &body) != nil || body.Ended == nil || body.Ended.Reason == "" {
		return Hello{}, foreignStatus(response.StatusCode)
	}
	if body.Hello == nil {
		return Hello{}, body.Ended.err()
	}
	return *body.Hello, body.Ended.err()
}

// foreignStatus explains a response that a responder did not write.
func foreignStatus(status int) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return probe.Errorf(probe.Unauthorized, "HTTP status %d", status)
	case http.StatusTooManyRequests:
		return probe.Errorf(probe.RateLimited, "HTTP status %d", status)
	case http.StatusBadRequest:
		return probe.Errorf(probe.Protocol, "HTTP status %d: does the peer have a --probe.web.config.file?", status)
	default:
		return probe.Errorf(probe.Protocol, "HTTP status %d: is this the peer's --probe.listen-address?", status)
	}
}
