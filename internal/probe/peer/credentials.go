package peer

import (
	"crypto/sha256"
	"crypto/subtle"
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
	// Token holds a token a line. The first is sent, and each is accepted.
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
	tokens reloaded[[]string]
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
	if err := c.tokens.start(logger, (&tokenFile{path: files.Token, logger: logger}).read); err != nil {
		return nil, err
	}
	if err := c.caller.start(logger, func() (*tls.Config, error) { return readClientTLS(files) }); err != nil {
		return nil, err
	}
	return c, nil
}

// Guarded reports whether callers need a token or a client certificate.
func (c *Credentials) Guarded() bool { return c.files.Token != "" || c.verifiesClients }

func (c *Credentials) token() string {
	if tokens := c.tokens.get(); len(tokens) > 0 {
		return tokens[0]
	}
	return ""
}

// clientTLS returns nil when peers are called without TLS.
func (c *Credentials) clientTLS(host string) *tls.Config {
	config := c.caller.get().Clone()
	if config != nil && config.ServerName == "" {
		config.ServerName, _, _ = strings.Cut(host, "%")
	}
	return config
}

// authenticate demands every credential that the responder required at its start, even if the web
// configuration has since been weakened.
func (c *Credentials) authenticate(request *http.Request) error {
	if c.verifiesClients && (request.TLS == nil || len(request.TLS.VerifiedChains) == 0) {
		return probe.Errorf(probe.Unauthorized, "no verified client certificate")
	}
	if c.verifiesClients && c.files.Token == "" {
		return nil
	}
	scheme, offered, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return probe.Errorf(probe.Unauthorized, "the token is missing: set --probe.token-file")
	}
	// Digests have one length, so the comparison does not give away the token's.
	digest := sha256.Sum256([]byte(offered))
	matches := 0
	for _, token := range c.tokens.get() {
		want := sha256.Sum256([]byte(token))
		matches |= subtle.ConstantTimeCompare(digest[:], want[:])
	}
	if matches == 0 {
		return probe.Errorf(probe.Unauthorized, "the token is wrong")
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
