package capacity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/web/httpclient"
)

// Server is a Prometheus-compatible query API. It serves one report at a time.
type Server struct {
	api v1.API
	// name is the URL without its password.
	name     string
	warnings []string
}

// NewServer contacts no one. httpConfigFile, if not empty, holds Prometheus's
// http_config block; timeout bounds each query.
func NewServer(address, httpConfigFile string, timeout time.Duration) (*Server, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("the Prometheus URL must look like http://HOST:9090 or https://HOST/PREFIX")
	}
	settings, err := httpclient.Load(httpConfigFile)
	if err != nil {
		return nil, err
	}
	client, err := httpclient.New(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", httpConfigFile, err)
	}
	client.Timeout = timeout
	apiClient, err := api.NewClient(api.Config{Address: address, Client: client})
	if err != nil {
		return nil, err
	}
	return &Server{api: v1.NewAPI(apiClient), name: parsed.Redacted()}, nil
}

// labelsOf lists the labels of a metric: none when it has no series in span.
func (s *Server) labelsOf(ctx context.Context, metric string, span Range) ([]string, error) {
	names, warnings, _, err := s.api.LabelNames(ctx, []string{metric}, span.From, span.To)
	if err != nil {
		return nil, s.explain(err)
	}
	s.warn(warnings)
	var labels []string
	for _, name := range names {
		if name != model.MetricNameLabel {
			labels = append(labels, string(name))
		}
	}
	return labels, nil
}

// has reports whether a metric has any series in span.
func (s *Server) has(ctx context.Context, metric string, span Range) (bool, error) {
	labels, err := s.labelsOf(ctx, metric, span)
	return len(labels) > 0, err
}

// clusters counts the values of the cluster label among the ports in span.
func (s *Server) clusters(ctx context.Context, span Range) (int, error) {
	metrics := []string{"node:ib_ports:sum", "ib_node_info"}
	values, warnings, _, err := s.api.LabelValues(ctx, clusterLabel, metrics, span.From, span.To)
	if err != nil {
		return 0, s.explain(err)
	}
	s.warn(warnings)
	return len(values), nil
}

// stream is one series of a result, with its samples placed on a grid.
type stream struct {
	labels model.Metric
	points []point
}

type point struct {
	step  int
	value float64
}

// sample evaluates query once in each step of steps.
func (s *Server) sample(ctx context.Context, query string, steps grid) ([]stream, error) {
	span := v1.Range{Start: steps.sampleTime(0), End: steps.sampleTime(steps.len() - 1), Step: steps.step}
	result, warnings, _, err := s.api.QueryRange(ctx, query, span)
	if err != nil {
		return nil, s.explain(err)
	}
	s.warn(warnings)
	matrix, ok := result.(model.Matrix)
	if !ok {
		return nil, s.explain(errors.New("the answer to a range query is not a matrix"))
	}
	streams := make([]stream, len(matrix))
	for i, series := range matrix {
		streams[i].labels = series.Metric
		for _, pair := range series.Values {
			value := float64(pair.Value)
			step, inRange := steps.index(pair.Timestamp.Time())
			isQuantity := value >= 0 && !math.IsInf(value, 1) // NaN fails the first comparison.
			if inRange && isQuantity {
				streams[i].points = append(streams[i].points, point{step, value})
			}
		}
	}
	return streams, nil
}

// warn keeps what the server says of its own answers, such as that one is partial.
func (s *Server) warn(warnings v1.Warnings) {
	const limit = 10
	for _, warning := range warnings {
		warning = text.Printable(warning)
		if len(s.warnings) < limit && !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

// explain names the server and the likely fix. The API client reports an HTTP
// status only as text.
func (s *Server) explain(err error) error {
	var (
		transport *url.Error
		reply     *v1.Error
		hint      string
	)
	switch {
	case errors.As(err, &transport) && transport.Timeout():
		return fmt.Errorf("no answer in time from Prometheus at %s: %w", s.name, transport.Err)
	case errors.As(err, &transport):
		return fmt.Errorf("cannot reach Prometheus at %s: %w", s.name, transport.Err)
	case !errors.As(err, &reply):
	case strings.HasSuffix(reply.Msg, ": 401"), strings.HasSuffix(reply.Msg, ": 403"):
		hint = "; it wants valid credentials, which an HTTP config file supplies"
	case strings.HasSuffix(reply.Msg, ": 404"), reply.Type == v1.ErrBadResponse:
		hint = "; is that the URL below which /api/v1 is served?"
	}
	return fmt.Errorf("querying Prometheus at %s: %s%s", s.name, text.Printable(err.Error()), hint)
}
