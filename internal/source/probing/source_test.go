package probing

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// A century of virtual time passes at once only if nothing wakes up in it. A source that polls makes this test hang.
func TestTheSourceSleepsUntilTheHostHasBeenRead(t *testing.T) {
	sysfs := harness.Unpack(t, "gpu-node")
	synctest.Test(t, func(t *testing.T) {
		logger := log.NewNopLogger()
		options := machine.Options{SysfsPath: sysfs, Allows: func(string) bool { return true }, Logger: logger}
		unread, err := machine.Open(options, machine.Stateless)
		harness.Must(t, err)
		source := NewSource(unread, Config{
			Settings: mesh.DefaultSettings(),
			Jobs:     &jobs.Source{},
			Client:   &peer.Client{Transport: probe.RDMA},
			Logger:   logger,
		})
		ctx, cancel := context.WithTimeout(t.Context(), 100*365*24*time.Hour)
		defer cancel()
		harness.Must(t, source.Run(ctx))
		if ctx.Err() == nil {
			t.Error("the source gave up waiting")
		}
	})
}
