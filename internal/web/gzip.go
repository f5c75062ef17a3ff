package web

import (
	"compress/gzip"
	"net/http"
	"strings"
	"sync"
)

// compressor gzips answers at the fastest level. At promhttp's, which cannot
// be changed, compression is a quarter of a scrape's CPU time.
type compressor struct{ writers sync.Pool }

type compressedResponse struct {
	http.ResponseWriter
	body *gzip.Writer
}

func (r compressedResponse) Write(data []byte) (int, error) { return r.body.Write(data) }

// serve compresses for clients that ask plainly, as Prometheus does. It leaves
// weighted preferences uncompressed, which every client accepts.
func (c *compressor) serve(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	if accepted := r.Header.Get("Accept-Encoding"); !strings.Contains(accepted, "gzip") || strings.Contains(accepted, ";") {
		handler.ServeHTTP(w, r)
		return
	}
	body, _ := c.writers.Get().(*gzip.Writer)
	if body == nil {
		body, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	defer c.writers.Put(body)
	body.Reset(w)
	w.Header().Set("Content-Encoding", "gzip")
	handler.ServeHTTP(compressedResponse{w, body}, r)
	_ = body.Close()
}
