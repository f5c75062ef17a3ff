package peer

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
)

var (
	errWrongToken   = errors.New("the token is wrong")
	errFailsTooMuch = errors.New("too many of its handshakes have failed")
)

// onlyTLS answers plain HTTP. Its reason has an exporter pass this node over without reporting a fault.
const onlyTLS = `{"ended":{"reason":"peer_down","message":"this port takes the token only by TLS: upgrade the caller"}}`

// tokenListener yields connections that carry nothing until the caller has proved the token. The web
// configuration's TLS, if there is any, runs inside them.
type tokenListener struct {
	net.Listener
	responder *Responder
}

func (l tokenListener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newTokenConn(raw, l.responder), nil
}

func newTokenConn(raw net.Conn, responder *Responder) *tokenConn {
	conn := &tokenConn{responder: responder, raw: raw}
	secure := tls.Server(raw, &tls.Config{GetConfigForClient: conn.chooseKey})
	conn.Conn = secure
	conn.handshake = sync.OnceValue(func() error { return conn.noteFailure(secure.Handshake()) })
	return conn
}

// tokenConn makes its handshake at the first read, under the server's deadline, and learns how that ended.
type tokenConn struct {
	net.Conn
	responder *Responder
	raw       net.Conn
	handshake func() error
	// costly is true once the handshake has come as far as public-key operations.
	costly bool
}

// NetConn is the TCP connection, as for a tls.Conn.
func (c *tokenConn) NetConn() net.Conn { return c.raw }

func (c *tokenConn) Read(p []byte) (int, error) {
	if err := c.handshake(); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// chooseKey runs before any public-key operation, so a caller that it refuses costs little and sees no certificate.
func (c *tokenConn) chooseKey(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	if c.responder.limits.handshakes.exhausted(c.RemoteAddr()) {
		c.raw.Close() // An alert would tell a true peer at that address that its token is wrong.
		return nil, errFailsTooMuch
	}
	for _, key := range c.responder.credentials.tokens.get() {
		if key.name == hello.ServerName {
			c.costly = true
			return key.config, nil
		}
	}
	return nil, errWrongToken
}

func (c *tokenConn) noteFailure(err error) error {
	if err == nil {
		return nil
	}
	if c.costly {
		c.responder.limits.handshakes.fail(c.RemoteAddr())
	}
	notTLS := errors.As(err, new(tls.RecordHeaderError))
	if notTLS {
		// The request is left unread, so the connection ends in a reset, and only a length can end the body.
		_, _ = fmt.Fprintf(c.raw, "HTTP/1.0 400 Bad Request\r\nContent-Length: %d\r\n\r\n%s", len(onlyTLS), onlyTLS)
	}
	if notTLS || errors.Is(err, errWrongToken) || errors.Is(err, errNoProof) {
		c.responder.logRefusal(c.RemoteAddr().String(), err)
	}
	return err
}
