package peer

import (
	"crypto/tls"
	"net/http"
	"strings"
	"sync"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Files names the files that hold a node's credentials. Any may be empty.
type Files struct {
	// Token holds a token a line. A caller proves the first, and a responder accepts each.
	Token string
	// WebConfig is the responder's exporter-toolkit web configuration.
	WebConfig string
	// TLSConfig holds the caller's tls_config block. Without it, a caller uses
	// the certificate and the client CA of WebConfig.
	TLSConfig string
}

// Credentials prove a node to its peers, and its peers to it. The files are read
// at each use, so they can be replaced at any time.
type Credentials struct {
	files  Files
	tokens reloaded[[]*tokenKey]
	caller reloaded[*tls.Config]
	// verifiesClients is true when the responder demands a certificate from its own CA.
	verifiesClients bool
}

// LoadCredentials reads and checks the files.
func LoadCredentials(files Files, logger log.Logger) (*Credentials, error) {
	c := &Credentials{files: files}
	server, err := readServerTLS(files.WebConfig)
	if err != nil {
		return nil, err
	}
	c.verifiesClients = verifiesClients(server)
	if err := c.tokens.start(logger, (&tokenFile{path: files.Token}).read); err != nil {
		return nil, err
	}
	if err := c.caller.start(logger, func() (*tls.Config, error) { return readClientTLS(files) }); err != nil {
		return nil, err
	}
	return c, nil
}

// Guarded reports whether callers need a token or a client certificate.
func (c *Credentials) Guarded() bool { return c.files.Token != "" || c.verifiesClients }

// clientTLS returns the layers of TLS with which to call a host, outermost first: the token's, then that of the
// TLS files. Either may be missing.
func (c *Credentials) clientTLS(host string) (token, certified *tls.Config) {
	if keys := c.tokens.get(); len(keys) > 0 {
		token = keys[0].config
	}
	certified = c.caller.get().Clone()
	if certified != nil && certified.ServerName == "" {
		certified.ServerName, _, _ = strings.Cut(host, "%")
	}
	return token, certified
}

// authenticate demands a client certificate if the responder did at its start, even if the web configuration has
// since been weakened. The token needs no check here, since no request passes a tokenListener without it.
func (c *Credentials) authenticate(request *http.Request) error {
	switch {
	case !c.Guarded():
		return probe.Errorf(probe.Unauthorized, "this exporter has no credentials")
	case c.verifiesClients && (request.TLS == nil || len(request.TLS.VerifiedChains) == 0):
		return probe.Errorf(probe.Unauthorized, "no verified client certificate")
	}
	return nil
}

// reloaded is a value that is read from files at each use. While they are
// unusable, as halfway through a rotation, the last good one stays in force.
type reloaded[T any] struct {
	read   func() (T, error)
	logger log.Logger

	mutex   sync.Mutex
	good    T
	failing bool
}

func (r *reloaded[T]) start(logger log.Logger, read func() (T, error)) (err error) {
	r.read = read
	r.logger = logger
	r.good, err = read()
	return err
}

func (r *reloaded[T]) get() T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	value, err := r.read()
	if err == nil {
		r.good = value
	} else if !r.failing {
		_ = level.Warn(r.logger).Log("msg", "Keeping the previous probe credentials", "err", err)
	}
	r.failing = err != nil
	return r.good
}
