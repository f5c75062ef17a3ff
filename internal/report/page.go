package report

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Source reads the host afresh.
type Source func(context.Context) (*Host, error)

// API serves the report as JSON.
func (s Source) API() http.Handler { return s.handler("application/json", render.JSON, nil) }

// Page serves the report as HTML that needs nothing else. Its links are relative, so that they work behind a proxy.
func (s Source) Page(metricsPath string) http.Handler {
	return s.handler("text/html; charset=utf-8", render.HTML, []render.Link{
		{Text: "Home", Address: "."}, {Text: "Metrics", Address: "." + metricsPath},
		{Text: "JSON", Address: "." + StatusPath},
	})
}

// handler answers 200 whatever the verdict: the status is in the body.
func (s Source) handler(contentType string, format render.Format, links []render.Link) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "Only GET and HEAD are allowed", http.StatusMethodNotAllowed)
			return
		}
		var body bytes.Buffer
		host, err := s(r.Context())
		switch {
		case err != nil:
		case format == render.JSON && r.URL.Query().Has(totalsQuery):
			err = json.NewEncoder(&body).Encode(host.forSample())
		default:
			shown := *host
			shown.Totals = nil
			made := render.Stamp{Time: host.Time, Version: host.Version}
			err = render.Write(&body, page{&shown, links}, render.Style{Format: format, Made: made})
		}
		if err != nil {
			http.Error(w, text.Printable(err.Error()), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", render.PagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = body.WriteTo(w)
	})
}

// page is a Host as its own exporter serves it.
type page struct {
	*Host
	links []render.Link
}

func (p page) Document() *render.Document {
	d := p.Host.Document()
	d.Links = p.links
	d.Live = true
	return d
}
