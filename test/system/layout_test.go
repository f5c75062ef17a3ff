//go:build system

package system

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/web"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// wideRack has sixteen rails, of which the last is slow on one host.
func wideRack() *report.Rack {
	r := &report.Rack{Status: problem.LevelWarning, Transport: probe.RDMA}
	for number := range 4 {
		host := report.RackHost{Node: fmt.Sprintf("a08-p1-dgx-04-c%02d", number+1)}
		for rail := range 16 {
			host.Ports = append(host.Ports, report.RackPort{
				Rail: fmt.Sprintf("mlx5_%d/1/InfiniBand", rail), Status: rack.PortOK, Best: report.RackFigures{Send: 48e9, Receive: 48e9},
			})
		}
		r.Hosts = append(r.Hosts, host)
	}
	r.Hosts[2].Ports[15].Status = rack.PortSlow
	r.Findings = []report.RackFinding{{
		Level: problem.LevelWarning, Status: rack.PortSlow, Subject: "a08-p1-dgx-04-c03 mlx5_15 port 1",
		Message: strings.Repeat("It was tested with a08-p1-dgx-04-c01 at 2027-01-02T03:04:05Z. ", 5),
	}}
	return r
}

// measuringPage opens each page at two widths. It lists what sticks out and each name that is broken, and then lets a
// minute pass.
const measuringPage = `<!DOCTYPE html><body><script>
const say = (tag, text) => document.body.appendChild(document.createElement(tag)).textContent = text;
for (const path of ['/', '/status', '/rack']) for (const width of [390, 1280]) {
	const frame = document.createElement('iframe'), where = path + ' at ' + width;
	frame.style = 'height:9000px;border:0;width:' + width + 'px';
	frame.src = path;
	frame.onload = () => {
		const page = frame.contentDocument, texts = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
		for (const box of page.querySelectorAll('html, .sheet')) if (box.scrollWidth > box.clientWidth) say('del', where + ' overflows');
		while (texts.nextNode()) for (const name of texts.currentNode.data.matchAll(/a08-[\w-]+|\d{4}-[\dT:-]+Z/g)) {
			const range = page.createRange();
			range.setStart(texts.currentNode, name.index);
			range.setEnd(texts.currentNode, name.index + name[0].length);
			if (range.getClientRects().length > 1) say('del', where + ' breaks ' + name[0]);
		}
		const stale = () => page.querySelector('.stale')?.offsetHeight > 0, atFirst = stale();
		for (const animation of page.getAnimations()) animation.currentTime = 61000;
		say('ins', where + ' is stale: ' + atFirst + ', then ' + stale());
	};
	document.body.appendChild(frame);
}</script>`

func TestPagesFitScreensAndPaper(t *testing.T) {
	host := troubledHost(t)
	routes, err := web.Handler([]web.Route{
		{Path: "/status", Title: "Status", Handler: report.Source(func(context.Context) (*report.Host, error) { return host, nil }).Page("/metrics")},
		{Path: "/rack", Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_ = render.Write(w, wideRack(), render.StyleFor(w, render.HTML))
		})},
		{Path: "/measure", Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, measuringPage) })},
	}, func() bool { return true })
	harness.Must(t, err)
	server := httptest.NewServer(routes)
	defer server.Close()

	texts := textsByTag(t, chromium(t, "--dump-dom", server.URL+"/measure"))
	if len(texts["del"]) > 0 || len(texts["ins"]) != 6 {
		t.Errorf("the faults are %q, on the pages %q", texts["del"], texts["ins"])
	}
	for _, want := range []string{"/status at 390 is stale: false, then true", "/rack at 390 is stale: false, then false"} {
		if !slices.Contains(texts["ins"], want) {
			t.Errorf("no %q among %q", want, texts["ins"])
		}
	}

	pdf := filepath.Join(t.TempDir(), "rack.pdf")
	chromium(t, "--no-pdf-header-footer", "--print-to-pdf="+pdf, server.URL+"/rack")
	words, err := exec.Command(harness.Tool(t, "pdftotext", "poppler-utils"), "-bbox", pdf, "-").Output()
	harness.Must(t, err)
	// A word's box is a little taller than its font's size.
	const leastPoints = 7.5
	figures := regexp.MustCompile(`yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">384<`).FindAllSubmatch(words, -1)
	for _, figure := range figures {
		top, _ := strconv.ParseFloat(string(figure[1]), 64)
		bottom, _ := strconv.ParseFloat(string(figure[2]), 64)
		if bottom-top < leastPoints {
			t.Fatalf("a figure is printed %g pt high", bottom-top)
		}
	}
	if inGrid, inRails := 4*16, 2*16; len(figures) != inGrid+inRails {
		t.Errorf("%d figures are printed, want %d", len(figures), inGrid+inRails)
	}
}
