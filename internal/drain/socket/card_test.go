package socket

import (
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestADrainsReasonNamesTheCard(t *testing.T) {
	const name = "a08-p1-dgx-04-c01"
	judge := func(files tree.Tree) *monitor.Status {
		status, err := monitor.New(monitor.Options{
			Node: name, Tree: files, Store: state.InMemory(&state.Memory{}), Allows: func(string) bool { return true },
			Rules: func() []config.Rule { return nil }, Origin: monitor.Origin{Taken: time.Unix(1_800_000_000, 0)}, Logger: log.NewNopLogger(),
		}).Refresh(t.Context())
		harness.Must(t, err)
		return status
	}
	files, err := tree.ReadArchive(harness.Fixture(t, "trained-1x"))
	harness.Must(t, err)
	address := host.CardOf(judge(files).Host.Devices[0].PCIAddress)
	harness.Must(t, files.Add(tree.Entry{Path: "bus/pci/slots/4/address", Kind: tree.Value, Text: address}))

	claim := drain.Claim{Words: healthOf(judge(files), nil, time.Hour).Incident}
	reason := claim.Reason(name)
	if !strings.Contains(reason, "link_degraded on mlx4_0:1") || !strings.Contains(reason, "the card in slot 4") {
		t.Errorf("the reason is %s", reason)
	}
}
