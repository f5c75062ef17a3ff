package exporter

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestFiltersCollectorsAndRoutes(t *testing.T) {
	exporter := newNode(t, "gpu-node").start("--device.include=mlx5_[0-4]", "--device.exclude=mlx5_1|mlx5",
		"--no-collector.hw_counters", "--web.disable-exporter-metrics", "--web.telemetry-path=/ib", "--log.format=json")
	body, err := harness.Get(exporter.URL("/ib"))
	harness.Must(t, err)
	if !strings.Contains(body, "ib_devices 4\n") || strings.Contains(body, "ib_hw_") || strings.Contains(body, "go_goroutines") {
		t.Errorf("the flags were not followed:\n%s", body)
	}
	for path, served := range map[string]bool{"/": true, "/-/healthy": true, "/metrics": false, "/debug/pprof/": false} {
		if _, err := harness.Get(exporter.URL(path)); (err == nil) != served {
			t.Errorf("%s: %v", path, err)
		}
	}
	for line := range strings.Lines(exporter.Output()) {
		if !strings.HasPrefix(line, "{") || strings.Count(line, `"caller"`) != 1 {
			t.Errorf("log line %q", line)
		}
	}
}

func TestBadFlagsNameTheirCause(t *testing.T) {
	n := newNode(t, "qdr-node")
	for flag, want := range map[string]string{
		"--device.exclude=(":           "missing closing )",
		"--web.telemetry-path=/status": "--web.telemetry-path",
		"--web.config.file=/absent":    "--web.config.file",
		"--log.level=loud":             "must be one of",
	} {
		if output, err := n.run(flag, "--config.check"); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v: %s", flag, err, output)
		}
	}
	if output, err := n.run("--config.check"); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	if _, err := os.Stat(n.state); err == nil {
		t.Error("--config.check wrote a state file")
	}
}

func TestHelpListsTheExportersOwnFlags(t *testing.T) {
	output, err := newNode(t, "no-rdma").run("--help")
	for _, want := range []string{"--web.listen-address", "--probe.peer", "--path.sysfs", "snapshot"} {
		if err != nil || !strings.Contains(output, want) {
			t.Errorf("%s is not in the help: %v\n%s", want, err, output)
		}
	}
}

func TestStuckReadHoldsUpNeitherTheScrapeNorTheExit(t *testing.T) {
	n := newNode(t, "gpu-node")
	exporter := n.start()
	counter := n.sysfs + "/class/infiniband/mlx5_1/ports/1/counters/symbol_error"
	harness.Must(t, os.Remove(counter))
	harness.Must(t, syscall.Mkfifo(counter, 0o644)) // Opening it blocks.
	request, err := http.NewRequest(http.MethodGet, exporter.URL("/metrics"), nil)
	harness.Must(t, err)
	request.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "2")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	harness.Must(t, err)
	response.Body.Close()
	n.raisesSoon(exporter, "device_unresponsive mlx5_1")
	harness.Must(t, exporter.Scrape(t).Is(0, "ib_device_up", "device=mlx5_1"))
	if code := exporter.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestCollectorThatIsOffReadsNothing(t *testing.T) {
	for collector, file := range map[string]string{"counters": "port_rcv_packets", "hw_counters": "out_of_buffer"} {
		t.Run(collector, func(t *testing.T) {
			n := newNode(t, "gpu-node")
			counter := n.sysfs + "/class/infiniband/mlx5_1/ports/1/" + collector + "/" + file
			harness.Must(t, os.Remove(counter))
			harness.Must(t, syscall.Mkfifo(counter, 0o644)) // Opening it blocks.
			harness.Must(t, n.start("--no-collector."+collector).Scrape(t).Is(1, "ib_device_up", "device=mlx5_1"))
		})
	}
}

func TestTrafficFromHardwareCountersOutlivesTheirCollector(t *testing.T) {
	efa := newNode(t, "efa").start("--no-collector.hw_counters")
	harness.Must(t, efa.Scrape(t).Is(7000000001, "ib_port_data_transmitted_bytes_total"))
}

func TestLinksWorkBehindAProxyWithAPathPrefix(t *testing.T) {
	exporter := newNode(t, "qdr-node").start()
	front := httptest.NewServer(http.StripPrefix("/nodes/gpu001", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: exporter.Address})))
	defer front.Close()
	for _, page := range []string{"/", "/status", "/status/"} {
		response, err := http.Get(front.URL + "/nodes/gpu001" + page)
		harness.Must(t, err)
		body, err := io.ReadAll(response.Body)
		harness.Must(t, errors.Join(err, response.Body.Close()))
		links := regexp.MustCompile(`<a href="([^"]*)"`).FindAllStringSubmatch(string(body), -1)
		if response.StatusCode != http.StatusOK || len(links) < 2 {
			t.Errorf("%s: %s, with the links %q", page, response.Status, links)
		}
		for _, link := range links {
			target, err := response.Request.URL.Parse(link[1])
			harness.Must(t, err)
			if _, err := harness.Get(target.String()); err != nil {
				t.Errorf("%s links to %v", page, err)
			}
		}
	}
}

func TestOneSlowScrapeClearsNoProblem(t *testing.T) {
	n := newNode(t, "trained-1x")
	exporter := n.start()
	began, err := exporter.Scrape(t).Value("ib_problem_since_timestamp_seconds")
	counter := n.sysfs + "/class/infiniband/mlx4_0/ports/1/counters/symbol_error"
	harness.Must(t, errors.Join(err, os.Remove(counter), syscall.Mkfifo(counter, 0o644))) // Opening it blocks.
	n.raisesNow(exporter, "device_unresponsive mlx4_0, link_degraded mlx4_0")
	release, err := os.OpenFile(counter, os.O_RDWR, 0)
	harness.Must(t, err)
	defer release.Close()
	n.raisesSoon(exporter, "link_degraded mlx4_0")
	harness.Must(t, exporter.Scrape(t).Is(began, "ib_problem_since_timestamp_seconds"))
}
