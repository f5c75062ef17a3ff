package harness

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is the series of one scrape.
type Metrics model.Vector

// Get returns the body of a route that must answer 200.
func Get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

// Scrape reads the process's /metrics.
func (p *Process) Scrape(t testing.TB) Metrics {
	t.Helper()
	body, err := Get(p.URL("/metrics"))
	Must(t, err)
	metrics, err := ParseMetrics(body)
	Must(t, err)
	return metrics
}

// ParseMetrics reads the text format. A series that appears twice is an error.
func ParseMetrics(body string) (Metrics, error) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	var metrics Metrics
	seen := map[model.Fingerprint]bool{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, err
		}
		for _, sample := range samples {
			if seen[sample.Metric.Fingerprint()] {
				return nil, fmt.Errorf("%s appears twice", sample.Metric)
			}
			seen[sample.Metric.Fingerprint()] = true
		}
		metrics = append(metrics, samples...)
	}
	return metrics, nil
}

// Select returns the series of a name that have all the labels, each given as "name=value".
func (m Metrics) Select(name string, labels ...string) (selected Metrics) {
	for _, sample := range m {
		matches := string(sample.Metric[model.MetricNameLabel]) == name
		for _, label := range labels {
			key, value, _ := strings.Cut(label, "=")
			matches = matches && string(sample.Metric[model.LabelName(key)]) == value
		}
		if matches {
			selected = append(selected, sample)
		}
	}
	return selected
}

// Value returns the value of the one series that Select finds.
func (m Metrics) Value(name string, labels ...string) (float64, error) {
	selected := m.Select(name, labels...)
	if len(selected) != 1 {
		return 0, fmt.Errorf("%d series match %s%v, want 1", len(selected), name, labels)
	}
	return float64(selected[0].Value), nil
}

// Is returns an error unless exactly one series matches, with this value.
func (m Metrics) Is(want float64, name string, labels ...string) error {
	got, err := m.Value(name, labels...)
	if err == nil && got != want {
		return fmt.Errorf("%s%v is %g, want %g", name, labels, got, want)
	}
	return err
}

// Raised returns the series of a name whose value is not 0.
func (m Metrics) Raised(name string, labels ...string) (raised Metrics) {
	for _, sample := range m.Select(name, labels...) {
		if sample.Value != 0 {
			raised = append(raised, sample)
		}
	}
	return raised
}
