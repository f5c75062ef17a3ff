package peer

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/prometheus/common/config"
	"github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	maxConfigFile    = 1 << 20
	requireAndVerify = "RequireAndVerifyClientCert"
)

func readYAML[T any](path string) (value T, err error) {
	data, err := text.ReadFile(path, maxConfigFile)
	if err != nil {
		return value, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&value); err != nil && !errors.Is(err, io.EOF) {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// readServerTLS returns the zero value when the responder has no certificate.
func readServerTLS(path string) (web.TLSConfig, error) {
	if path == "" {
		return web.TLSConfig{}, nil
	}
	file, err := readYAML[web.Config](path)
	if err != nil {
		return web.TLSConfig{}, err
	}
	server := file.TLSConfig
	server.SetDirectory(filepath.Dir(path))
	switch {
	case len(file.Users) > 0:
		err = errors.New("peers cannot use basic_auth_users: use --probe.token-file")
	case server.ClientAllowedSans != nil && server.ClientAuth != requireAndVerify:
		// The toolkit panics when it looks for the names of a certificate that was not sent.
		err = errors.New("client_allowed_sans needs client_auth_type: " + requireAndVerify)
	case server.ClientAuth == requireAndVerify && !verifiesClients(server):
		err = errors.New(requireAndVerify + " needs client_ca_file, or any public certificate would do")
	default:
		err = web.Validate(path)
	}
	if err != nil {
		return web.TLSConfig{}, fmt.Errorf("%s: %w", path, err)
	}
	return server, nil
}

func verifiesClients(server web.TLSConfig) bool {
	return server.ClientAuth == requireAndVerify && (server.ClientCAs != "" || server.ClientCAsText != "")
}

type clientFile struct {
	TLS *config.TLSConfig `yaml:"tls_config"`
}

// readClientTLS returns nil when no file gives the caller TLS settings.
func readClientTLS(files Files) (*tls.Config, error) {
	if files.TLSConfig == "" {
		server, err := readServerTLS(files.WebConfig)
		if err != nil || !server.IsEnabled() {
			return nil, err
		}
		return newClientTLS(files.WebConfig, &config.TLSConfig{
			CA: server.ClientCAsText, CAFile: server.ClientCAs,
			Cert: server.TLSCert, CertFile: server.TLSCertPath,
			Key: server.TLSKey, KeyFile: server.TLSKeyPath,
		})
	}
	file, err := readYAML[clientFile](files.TLSConfig)
	if err != nil {
		return nil, err
	}
	if file.TLS == nil {
		return nil, fmt.Errorf("%s: no tls_config block", files.TLSConfig)
	}
	file.TLS.SetDirectory(filepath.Dir(files.TLSConfig))
	return newClientTLS(files.TLSConfig, file.TLS)
}

// newClientTLS loads the key pair now rather than in each handshake, so that the
// result stays good whatever becomes of the files.
func newClientTLS(path string, settings *config.TLSConfig) (*tls.Config, error) {
	client, err := config.NewTLSConfig(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if client.GetClientCertificate != nil {
		certificate, err := client.GetClientCertificate(&tls.CertificateRequestInfo{})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return certificate, nil
		}
	}
	return client, nil
}
