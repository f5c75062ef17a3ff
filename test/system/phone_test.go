//go:build system

package system

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var pictures = flag.String("pictures", "", "keep the pictures of pages in this folder")

// phonePage shows /status in a frame as wide as a phone, since Chromium's window
// cannot be that narrow. It lists the text of each cell that is in view, and of each that is not.
const phonePage = `<!DOCTYPE html><body style="margin:0"><iframe src="/status" style="width:390px;height:3000px;border:0" onload="
for (const cell of this.contentDocument.querySelectorAll('td:not(:empty), h1, .finding')) {
	const box = cell.getBoundingClientRect(), seen = box.width > 0 && box.left >= 0 && box.right <= 390 && cell.scrollWidth <= cell.clientWidth + 1;
	const entry = document.body.appendChild(document.createElement(seen ? 'ins' : 'del'));
	entry.textContent = (cell.dataset.title || '') + ' ' + cell.textContent;
	entry.hidden = true;
}"></iframe>`

// troubledHost has RDMA paths with every column, to peers with long names, and peers that cannot be probed.
func troubledHost(t *testing.T) *report.Host {
	m, err := machine.Open(machine.Options{
		SysfsPath: harness.Fixture(t, "trained-1x"), Allows: func(string) bool { return true }, Logger: log.NewNopLogger(),
	}, machine.Serve)
	harness.Must(t, err)
	status, err := m.Refresh(t.Context())
	harness.Must(t, err)
	ago := func(minutes int) time.Time { return status.Time.Add(-time.Duration(minutes) * time.Minute) }
	port, moved := status.Verdict.Ports[0].ID, probe.Sample{BytesPerSecond: 48.5e9}
	good := probe.Path{
		Port: port, Peer: "gpu-" + strings.Repeat("longname", 7) + ".compute.cluster.example.org", PeerPort: port, Ceiling: 50e9,
		Limits:    probe.Limits{}.OnPath(probe.RDMA, link.InfiniBand, 50e9),
		Bandwidth: probe.PathResult{Grade: probe.GradeGood, Result: probe.Result{Write: moved, Read: moved}, LastSuccess: ago(7)},
		Latency: probe.PathResult{Grade: probe.GradeGood, LastSuccess: ago(1), Result: probe.Result{
			Write: probe.Sample{Median: 1330, P99: 1500}, Read: probe.Sample{Median: 2600, P99: 3100},
		}},
	}
	failing := good
	failing.Peer, failing.Bad = "gpu002", true
	failing.Latency = probe.PathResult{Grade: probe.GradeUnreachable, Reason: probe.Unreachable, LastRun: ago(1), FailingSince: ago(5)}
	probing := *status
	probing.Verdict.Probes = &probe.Evidence{Transport: probe.RDMA, Paths: []probe.Path{good, failing}, Unreached: probe.Unreached([]probe.UnreachedPeer{
		{Address: "gpu003:19316", Since: ago(90), Reason: probe.Unauthorized, Error: "the peer says: the token is wrong"},
		{Address: "gpu004:19316", Since: ago(180), Reason: probe.PeerDown, Error: "no exporter answers: connection refused"},
	})}
	return report.Describe(&probing)
}

func TestTheStatusPageOnAPhone(t *testing.T) {
	host, routes := troubledHost(t), http.NewServeMux()
	routes.Handle("/status", report.Source(func(context.Context) (*report.Host, error) { return host, nil }).Page("/metrics"))
	routes.HandleFunc("/phone", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, phonePage) })
	server := httptest.NewServer(routes)
	defer server.Close()
	folder := cmp.Or(*pictures, t.TempDir())
	texts := textsByTag(t, chromium(t, "--dump-dom", "--screenshot="+folder+"/phone.png", "--window-size=500,2300", server.URL+"/phone"))
	if len(texts["del"]) > 0 {
		t.Errorf("out of view: %q", texts["del"])
	}
	for _, want := range []string{
		"WRITE 388", "LIMIT 240", "AGE 7m", "RESULT good", "READ P99 3.1", "READ LIMIT 20", "AGE 60s",
		"RESULT old: good, but the path has failed since", "RESULT failing for 5m: no data got through", "WHY the peer refuses the token or certificate",
	} {
		if !slices.Contains(texts["ins"], want) {
			t.Errorf("%q is not in view, but these are: %q", want, texts["ins"])
		}
	}
	if *pictures != "" {
		chromium(t, "--screenshot="+folder+"/desktop.png", "--window-size=1100,1150", server.URL+"/status")
	}
}
