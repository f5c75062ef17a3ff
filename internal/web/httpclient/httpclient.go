// Package httpclient reads the settings with which commands call Prometheus and exporters.
package httpclient

import (
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const maxConfigBytes = 1 << 20

// Load reads Prometheus's http_config block from a file. An empty path gives the defaults.
func Load(path string) (config.HTTPClientConfig, error) {
	if path == "" {
		return config.DefaultHTTPClientConfig, nil
	}
	content, err := text.ReadFile(path, maxConfigBytes)
	if err != nil {
		return config.HTTPClientConfig{}, err
	}
	settings, err := config.LoadHTTPConfig(string(content))
	if err != nil {
		return config.HTTPClientConfig{}, fmt.Errorf("%s: %w", path, err)
	}
	settings.SetDirectory(filepath.Dir(path))
	return *settings, nil
}

// New returns a client that names this program as its user agent.
func New(settings config.HTTPClientConfig, options ...config.HTTPClientOption) (*http.Client, error) {
	return config.NewClientFromConfig(settings, "ib_exporter",
		append(options, config.WithUserAgent("ib_exporter/"+version.Version))...)
}
