package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

// Scraper reads the host and returns its series. It gives up on devices at ctx's deadline.
type Scraper func(ctx context.Context) (prometheus.Gatherer, error)

// shareForDevices is how much of Prometheus's timeout a stuck device may take.
// The rest is for the answer to arrive.
const shareForDevices = 0.8

// Metrics serves a fresh scrape, followed by the series of extra.
func Metrics(scrape Scraper, extra prometheus.Gatherer, logger log.Logger) http.Handler {
	compressor := &compressor{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := withScrapeTimeout(r)
		defer cancel()
		host, err := scrape(ctx)
		if err != nil {
			if r.Context().Err() == nil {
				_ = level.Error(logger).Log("msg", "Cannot read the host", "err", err)
			}
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		// prometheus.Gatherers would hash and sort every series again.
		both := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			own, _ := extra.Gather()
			families, err := host.Gather()
			return append(own, families...), err
		})
		compressor.serve(promhttp.HandlerFor(both, promhttp.HandlerOpts{DisableCompression: true}), w, r)
	})
}

func withScrapeTimeout(r *http.Request) (context.Context, context.CancelFunc) {
	// A shorter wait would let one impatient client mark healthy devices as stuck.
	const shortest, longest = 0.25, 3600
	seconds, err := strconv.ParseFloat(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
	if err != nil || !(seconds > 0 && seconds < longest) {
		return context.WithCancel(r.Context())
	}
	return context.WithTimeout(r.Context(), time.Duration(max(seconds, shortest)*shareForDevices*float64(time.Second)))
}
