package web

import (
	"compress/gzip"
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/ib-exporter/ib_exporter/collector"
)

// Scraper reads the host into samples. It gives up on devices at ctx's deadline.
type Scraper func(ctx context.Context, samples *collector.Samples) error

// shareForDevices is how much of Prometheus's timeout a stuck device may take.
// The rest is for the answer to arrive.
const shareForDevices = 0.8

// scratch is the memory of one scrape. One is kept for the next; a sync.Pool
// would keep one for each core.
type scratch struct {
	samples collector.Samples
	gzip    *gzip.Writer
}

// Metrics serves the series of own, then a fresh scrape.
func Metrics(scrape Scraper, own prometheus.Gatherer, logger log.Logger) http.Handler {
	var spare atomic.Pointer[scratch]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		memory := spare.Swap(nil)
		if memory == nil {
			memory = &scratch{}
		}
		defer spare.Store(memory)
		ctx, cancel := withScrapeTimeout(r)
		defer cancel()
		if err := scrape(ctx, &memory.samples); err != nil {
			if r.Context().Err() == nil {
				_ = level.Error(logger).Log("msg", "Cannot read the host", "err", err)
			}
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		// prometheus.Gatherers would hash and sort every series again.
		both := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			first, _ := own.Gather()
			rest, err := memory.samples.Gather()
			return append(first, rest...), err
		})
		memory.serve(promhttp.HandlerFor(both, promhttp.HandlerOpts{DisableCompression: true}), w, r)
	})
}

type compressedResponse struct {
	http.ResponseWriter
	body *gzip.Writer
}

func (r compressedResponse) Write(data []byte) (int, error) { return r.body.Write(data) }

// serve compresses at the fastest level: at promhttp's, which is fixed, that is
// a quarter of a scrape's CPU time. Clients with weighted preferences get plain text.
func (s *scratch) serve(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	accepted := r.Header.Get("Accept-Encoding")
	weighted := strings.Contains(accepted, ";")
	if weighted || !strings.Contains(accepted, "gzip") {
		handler.ServeHTTP(w, r)
		return
	}
	if s.gzip == nil {
		s.gzip, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
	}
	s.gzip.Reset(w)
	w.Header().Set("Content-Encoding", "gzip")
	handler.ServeHTTP(compressedResponse{w, s.gzip}, r)
	_ = s.gzip.Close()
}

func withScrapeTimeout(r *http.Request) (context.Context, context.CancelFunc) {
	const longest = 3600
	seconds, err := strconv.ParseFloat(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
	if err != nil || !(seconds > 0 && seconds < longest) {
		return context.WithCancel(r.Context())
	}
	return context.WithTimeout(r.Context(), time.Duration(seconds*shareForDevices*float64(time.Second)))
}
