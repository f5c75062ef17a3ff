package report_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

func TestARackWarnsOfATwinPortModuleBeforeItSaysToReseat(t *testing.T) {
	r := soundRack(10)
	down := &r.Ports[3]
	down.Down, down.SwitchName = true, "A09-P1-IBLEAF-04-04"
	down.SwitchPort, down.Faceplate = 17, link.Faceplate{Cage: 9, Port: 1}
	wantAll(t, unwrapped(t, rackReport(r)), `It is on the switch A09-P1-IBLEAF-04-04 port 9/1 \(IB port 17\)\.`,
		`Careful: pulling the module in cage 9 of A09-P1-IBLEAF-04-04 also takes down .* drain it first\. Reseat both ends`)
}
