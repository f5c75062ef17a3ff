package main

import (
	"log/slog"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	sloggokit "github.com/tjhop/slog-gokit"
)

func (e *environment) startLogging() {
	writer := log.NewSyncWriter(e.stderr)
	logger := log.NewLogfmtLogger(writer)
	if e.logFormat == "json" {
		logger = log.NewJSONLogger(writer)
	}
	logger = level.NewFilter(logger, level.Allow(level.ParseDefault(e.logLevel, level.InfoValue())))
	// The bridge adds the time and the caller itself.
	e.slog = slog.New(sloggokit.NewGoKitHandler(logger, slog.LevelDebug))
	e.logger = log.With(logger, "time", log.DefaultTimestamp, "caller", log.DefaultCaller)
}
