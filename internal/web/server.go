// Package web is the exporter's HTTP server.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/version"
	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/web/lobby"
)

// Bounds on what a slow or broken client can hold.
const (
	readTimeout    = 10 * time.Second
	writeTimeout   = time.Minute
	idleTimeout    = 5 * time.Minute
	maxHeaderBytes = 64 << 10
	maxConnections = 256
	// drainTimeout is how long scrapes under way may delay an exit.
	drainTimeout = time.Second
)

// Route is one path of the server.
type Route struct {
	Path string
	// Title, if any, puts a link on the landing page.
	Title   string
	Handler http.Handler
}

// Handler serves the routes, a landing page, /-/healthy, and /-/ready.
func Handler(routes []Route, ready func() bool) (http.Handler, error) {
	routes = append(slices.Clip(routes),
		Route{Path: "/-/healthy", Handler: probe(func() bool { return true }, "Healthy")},
		Route{Path: "/-/ready", Handler: probe(ready, "Ready")})
	var links []render.Link
	handlers := map[string]http.Handler{}
	for _, route := range routes {
		if handlers[route.Path] != nil || !strings.HasPrefix(route.Path, "/") {
			return nil, fmt.Errorf("path %q must start with a slash, and not be one of the exporter's own", route.Path)
		}
		handlers[route.Path] = route.Handler
		if route.Title != "" {
			// A relative link works behind a proxy that adds a path.
			links = append(links, render.Link{Address: "." + route.Path, Text: route.Title})
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch bare := strings.TrimSuffix(r.URL.Path, "/"); {
		case handlers[r.URL.Path] != nil:
			handlers[r.URL.Path].ServeHTTP(w, r)
		case r.URL.Path == "/":
			serveLanding(w, links)
		case handlers[bare] != nil: // http.Redirect would make the address absolute.
			w.Header().Set("Location", (&url.URL{Path: "../" + path.Base(bare), RawQuery: r.URL.RawQuery}).String())
			w.WriteHeader(http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}), nil
}

func serveLanding(w http.ResponseWriter, links []render.Link) {
	page := &render.Document{
		Headline: "ib_exporter", Byline: "Prometheus exporter for InfiniBand and RoCE " + version.Info(),
		Sections: []render.Section{{Title: "On this node", Links: links}},
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", render.PagePolicy)
	_ = render.Write(w, page, render.Style{Format: render.HTML}) // It fails only if the client has gone.
}

func probe(passes func() bool, word string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !passes() {
			http.Error(w, "Not yet", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, word)
	})
}

// Serve listens as the toolkit's flags say, until ctx ends.
func Serve(ctx context.Context, handler http.Handler, flags *toolkit.FlagConfig, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ConnState: (&lobby.Lobby{Size: maxConnections}).Track,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- toolkit.ListenAndServe(server, flags, logger) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
