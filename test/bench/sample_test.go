//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// BenchmarkSample runs the real command with its defaults against 1,000 loopback
// servers. Each gives the answer of an exporter on gpu-node that has 24 good paths
// and 20 recent probes. The target is at most 10 s beyond the sample.
func BenchmarkSample(b *testing.B) {
	const hosts, length, forever = 1000, 5 * time.Second, time.Hour
	answer := meshedAnswer(b)
	for _, c := range []struct {
		name string
		// delays are those of a host's two answers.
		delays func(host int) [2]time.Duration
	}{
		{"all answer", func(int) [2]time.Duration { return [2]time.Duration{} }},
		{"half hang", func(host int) [2]time.Duration { return [2]time.Duration{time.Duration(host%2) * forever} }},
		{"half hang the second time", func(host int) [2]time.Duration { return [2]time.Duration{0, time.Duration(host%2) * forever} }},
		// An exporter waits for a stuck device once, and not again until that has answered.
		{"all have a stuck device", func(int) [2]time.Duration { return [2]time.Duration{sysfs.Patience} }},
		{"all are slow both times", func(int) [2]time.Duration { return [2]time.Duration{sysfs.Patience, sysfs.Patience} }},
		{"a tenth are stuck and then hang", func(host int) (delays [2]time.Duration) {
			if host%10 == 0 {
				delays = [2]time.Duration{sysfs.Patience, forever}
			}
			return delays
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			addresses, hanging := make([]string, hosts), 0
			for host := range addresses {
				delays := c.delays(host)
				if addresses[host] = serveSlowly(b, strings.Replace(answer, `"gpu001"`, fmt.Sprintf(`"gpu%04d"`, host), 1), delays); slices.Contains(delays[:], forever) {
					hanging++
				}
			}
			command := exec.Command(harness.Binary(b), "check", "--hosts="+strings.Join(addresses, ","), "--sample="+length.String())
			started := time.Now()
			output, _ := command.Output()
			b.ReportMetric((time.Since(started) - length).Seconds(), "s-beyond-sample")
			b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "cpu-s")
			b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
			b.ReportMetric(0, "ns/op")
			if want := fmt.Sprintf(" 0 of %d ", hosts-hanging); !strings.Contains(string(output), want) {
				b.Errorf("not all of the %d hosts that answer were sampled:\n%.500s", hosts-hanging, output)
			}
		})
	}
}

func meshedAnswer(b *testing.B) string {
	var node, meshed report.Host
	body, err := harness.Get(harness.Start(b, "--path.sysfs="+harness.Fixture(b, "gpu-node")).URL(report.StatusPath + "?totals"))
	harness.Must(b, err)
	harness.Must(b, json.Unmarshal([]byte(body), &node))
	saved, err := os.ReadFile(filepath.Join(harness.Root(b), "test/cli/compat/testdata/7da8b4d/status-bad-path.json"))
	harness.Must(b, err)
	harness.Must(b, json.Unmarshal(saved, &meshed))
	node.Paths, node.Recent, node.Peers = slices.Repeat(meshed.Paths[:1], 24), slices.Repeat(meshed.Recent[:1], 20), &report.Peers{}
	for i := range node.Paths {
		node.Paths[i].Bad = false
	}
	answer := httptest.NewRecorder()
	source := report.Source(func(context.Context) (*report.Host, error) { return &node, nil })
	source.API().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, report.StatusPath+"?totals", nil))
	b.Logf("an answer has %d bytes", answer.Body.Len())
	return answer.Body.String()
}

func serveSlowly(b *testing.B, answer string, delays [2]time.Duration) string {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delays[asked.Add(1)-1]):
			fmt.Fprint(w, answer)
		case <-r.Context().Done():
		}
	}))
	b.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
