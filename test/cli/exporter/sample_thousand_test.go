package exporter

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Each peer holds its answer back until all have been asked, so that a thousand requests are open at once, and a
// thousand answers come at once, both times. No clock decides the outcome.
func TestASampleLosesNoneOfAThousandHosts(t *testing.T) {
	const hosts, name = 1000, "a08-p1-dgx-04-c01"
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "gpu-node"), "--node.name="+name)
	answer, err := harness.Get(exporter.URL(report.StatusPath + "?totals"))
	harness.Must(t, err)
	var waiting [2]atomic.Int32
	allAsked := [2]chan struct{}{make(chan struct{}), make(chan struct{})}
	addresses := make([]string, hosts)
	for i := range addresses {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			round := asked.Add(1) - 1
			if waiting[round].Add(1) == hosts {
				close(allAsked[round])
			}
			select {
			case <-allAsked[round]:
				fmt.Fprint(w, strings.ReplaceAll(answer, name, fmt.Sprintf("a%02d-p1-dgx-%02d-c01", i/32, i%32)))
			case <-r.Context().Done():
			}
		}))
		t.Cleanup(server.Close)
		addresses[i] = server.Listener.Addr().String()
	}
	output, err := exec.Command(harness.Binary(t), "check", "--hosts="+strings.Join(addresses, ","), "--sample=1s",
		"--hosts.timeout=3m", "--format=json").Output()
	if err != nil {
		t.Fatalf("%v: %.1000s", err, output)
	}
	var sampled struct{ Sample report.Between }
	harness.Must(t, json.Unmarshal(output, &sampled))
	if rails := sampled.Sample.Rails; len(rails) != 10 || rails[0].Ports != hosts {
		t.Errorf("want 10 rails of %d ports: %+v", hosts, rails)
	}
}
