package report

import (
	"bytes"
	"context"
	_ "embed" // For the page's template.
	"html/template"
	"io"
	"net/http"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

//go:embed page.html
var pageSource string

// pagePolicy lets the page load and run nothing, should text ever pass for markup.
const pagePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

// Source reads the host afresh.
type Source func(context.Context) (*Host, error)

// API serves the report as JSON.
func (s Source) API() http.Handler {
	return s.handler("application/json", func(w io.Writer, host *Host) error { return host.Write(w, Style{Format: JSON}) })
}

// Page serves the report as HTML that needs nothing else.
func (s Source) Page() http.Handler {
	page := template.Must(template.New("status").Funcs(template.FuncMap{"spans": spans, "word": levelWord}).Parse(pageSource))
	return s.handler("text/html; charset=utf-8", func(w io.Writer, host *Host) error {
		return page.Execute(w, struct {
			Host   *Host
			Report *document
		}{host, host.document(false)})
	})
}

// handler answers 200 whatever the verdict: the status is in the body.
func (s Source) handler(contentType string, render func(io.Writer, *Host) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "Only GET and HEAD are allowed", http.StatusMethodNotAllowed)
			return
		}
		var body bytes.Buffer
		host, err := s(r.Context())
		if err == nil {
			err = render(&body, host)
		}
		if err != nil {
			http.Error(w, text.Printable(err.Error()), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = body.WriteTo(w)
	})
}
