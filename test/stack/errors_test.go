//go:build stack

package stack

import (
	"fmt"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestACableThatCorruptsAtFullRateIsOnePageThatResolves(t *testing.T) {
	t.Parallel()
	gpu := newNode(t, "gpu017", "gpu-node", "mlx5_0").start(t, fmt.Sprint("--health.error-window=", scaled(cable.DefaultErrorWindow)))
	m := startMonitoring(t, jobs{"ib": {gpu.address}})
	const page = "IBLinkErrors: gpu017 mlx5_0 port 1 keeps receiving corrupt data"

	// It corrupts until the page has been out for longer than any other alert about it waits.
	const perSecond = 10 // 36,000 an hour, or 2.5e-11.
	began, paged := time.Now(), time.Time{}
	for ; paged.IsZero() || time.Since(paged) < scaled(10*time.Minute); time.Sleep(100 * time.Millisecond) {
		harness.SetPort(t, gpu.sysfs, gpu.device, "counters/symbol_error", fmt.Sprint(int(perSecond*time.Since(began).Seconds())))
		if paged.IsZero() && len(m.delivered("pager")) > 0 {
			paged = time.Now()
		} else if paged.IsZero() && time.Since(began) > patience(25*time.Minute) {
			t.Fatal("no page")
		}
	}
	t.Logf("the page took %s at a speedup of %d", paged.Sub(began).Round(time.Second), *speedup)
	m.expect(t, "pager", "firing "+page, "resolved "+page)
	m.expectOnlyPages(t, "firing "+page, "resolved "+page)
	m.expect(t, "tickets")
	m.checkRules(t)
}
