//go:build system

package system

import (
	"context"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append([]string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}, args...)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	command := exec.CommandContext(ctx, harness.Tool(t, "chromium", "chromium"), args...)
	command.Stderr, command.WaitDelay = &log, 10*time.Second
	output, err := command.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	return string(output)
}

// textsByTag returns the text of each element of a page.
func textsByTag(t *testing.T, page string) map[string][]string {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	harness.Must(t, err)
	texts := map[string][]string{}
	for element := range root.Descendants() {
		if element.Type != html.ElementNode {
			continue
		}
		var text strings.Builder
		for node := range element.Descendants() {
			if node.Type == html.TextNode {
				text.WriteString(node.Data)
			}
		}
		texts[element.Data] = append(texts[element.Data], text.String())
	}
	return texts
}

func TestTheStatusPageInABrowser(t *testing.T) {
	const markup = `</td><script>document.title="run"</script><img src="/leak"> 'q'`
	root, token := harness.Unpack(t, "trained-1x"), filepath.Join(t.TempDir(), "token")
	harness.SetFile(t, root+"/class/infiniband/mlx4_0/node_desc", markup+"\x1b[2J\xff")
	harness.SetFile(t, token, "a-token-that-two-test-exporters-share")
	addresses := []string{harness.FreeAddress(t), harness.FreeAddress(t)}
	start := func(address string, args ...string) *harness.Process {
		return harness.Start(t, append(args, "--probe.listen-address="+address, "--probe.peer="+strings.Join(addresses, ","), "--probe.token-file="+token,
			"--probe.transport=tcp", "--probe.interval=3s", "--probe.latency-interval=1s", "--probe.duration=10ms")...)
	}
	exporter := start(addresses[0], "--path.sysfs="+root, "--node.name=node007")
	partner := start(addresses[1], "--path.sysfs="+harness.Fixture(t, "qdr-node"))
	awaitInPage(t, exporter, "Gb/s, read")
	partner.Stop(syscall.SIGKILL)
	awaitInPage(t, exporter, "Peers that cannot be probed") // A refusal may be from before the partner started.

	var mu sync.Mutex
	var requested []string
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: exporter.Address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requested = append(requested, r.URL.Path)
		proxy.ServeHTTP(w, r)
	}))
	picture := filepath.Join(t.TempDir(), "status.png")
	texts := textsByTag(t, chromium(t, "--dump-dom", "--screenshot="+picture, "--window-size=1000,800", front.URL+"/status"))
	front.Close()

	for tag, wanted := range map[string][]string{
		"title": {"CRITICAL node007 - ib_exporter"},
		"h2":    {"Problems", "Ports", "Bandwidth", "Latency", "Recent probes", "Devices", "Notes"},
		"b":     {"link_degraded on mlx4_0:1"},
		"td":    {"2.5 Gb/s (1X SDR)", "node050 (TCP)", "the peer's exporter does not answer", markup + "\ufffd[2J\ufffd"},
	} {
		for _, want := range wanted {
			if !slices.Contains(texts[tag], want) {
				t.Errorf("no <%s> holds %q; they hold %q", tag, want, texts[tag])
			}
		}
	}
	if len(texts["script"])+len(texts["img"]) > 0 || !slices.Equal(requested, []string{"/status"}) {
		t.Errorf("the page has scripts %q and images %q, and the browser asked for %q", texts["script"], texts["img"], requested)
	}
	wantRedBanner(t, picture)
}

func awaitInPage(t *testing.T, exporter *harness.Process, words string) {
	t.Helper()
	harness.Eventually(t, time.Minute, func() error {
		page, err := harness.Get(exporter.URL("/status"))
		if err == nil && !strings.Contains(page, words) {
			return fmt.Errorf("no %q in:\n%s", words, page)
		}
		return err
	})
}

// wantRedBanner shows that the page's own security policy lets its style apply.
func wantRedBanner(t *testing.T, picture string) {
	t.Helper()
	file, err := os.Open(picture)
	harness.Must(t, err)
	defer file.Close()
	image, err := png.Decode(file)
	harness.Must(t, err)
	if red, green, blue, _ := image.At(900, 30).RGBA(); red <= green || red <= blue {
		t.Errorf("the banner's color is %v", image.At(900, 30))
	}
}
