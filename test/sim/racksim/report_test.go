package racksim

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var reports = flag.String("reports", "", "a folder in which to leave the reports of TestReports, to look at")

func write(t *testing.T, name string, rack *report.Rack) map[render.Format]string {
	written := map[render.Format]string{}
	for format, suffix := range map[render.Format]string{render.Text: ".txt", render.Markdown: ".md", render.HTML: ".html", render.JSON: ".json"} {
		var out bytes.Buffer
		harness.Must(t, render.Write(&out, rack, render.Style{Format: format}))
		if written[format] = out.String(); *reports != "" {
			harness.Must(t, os.WriteFile(filepath.Join(*reports, name+suffix), out.Bytes(), 0o644))
		}
	}
	return written
}

func wantAll(t *testing.T, written map[render.Format]string, patterns map[render.Format][]string) {
	t.Helper()
	for format, wanted := range patterns {
		for _, pattern := range wanted {
			if !regexp.MustCompile(pattern).MatchString(written[format]) {
				t.Errorf("the %s lacks %s:\n%.3000s", format, pattern, written[format])
			}
		}
	}
}

func TestReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := scenario{Options: Options{Hosts: 64, Rails: 8}, arrange: func(c *Cluster) (_, _ []string) {
			c.Machines[1].Exporter, c.Machines[21].Inhibit = Stopped, true
			return breakPorts(c, SendsAtHalf, Dead, HalfRate, Down), nil
		}}.play(t, nil)
		wantAll(t, write(t, "measure", o.Rack), map[render.Format][]string{
			render.Text:     {`^CRITICAL: 492 of 504 ports on 63 hosts passed`, `gpu004 +slow 17\d +3\d\d`, `gpu002:19316 +- +all +no exporter answers`, `sends 17\d Gb/s and receives 3\d\d Gb/s`},
			render.Markdown: {`\| gpu011 \| 3\d\d \| unreachable \|`},
			render.HTML:     {`class="number marked critical">down<`, `class="number marked unknown">\?<`},
			render.JSON:     {`"entry": "gpu022:19316",\s+"node": "gpu022"`},
		})
		o = scenario{Options: Options{Hosts: 16, Rails: 8, LeafHosts: 8}, arrange: faultsUnderLoad}.play(t, burnFor(8*time.Minute, false))
		wantAll(t, write(t, "burn-in", o.Rack), map[render.Format][]string{
			render.Text: {`gpu002 mlx5_0:1 +3\d\d .* 1\d\d\n`, `gpu007 mlx5_1:1 +2 +0 +0`, `hottest adapter, °C`, `went from 48 °C to 10\d °C`},
			render.HTML: {`aria-label="Bandwidth by rail"`, `aria-label="Temperature"`},
			render.JSON: {`"link_losses": 2`},
		})
	})
}

func TestNamesFromPeersStayText(t *testing.T) {
	const name = "<b>x</b>|[a](b)`c`"
	synctest.Test(t, func(t *testing.T) {
		o := scenario{Options: Options{Hosts: 4, Rails: 1}, arrange: func(c *Cluster) (_, _ []string) {
			for _, m := range c.Machines {
				m.Name += name
			}
			return breakPorts(c, HalfSpeed), nil
		}}.play(t, burnFor(time.Minute, false))
		written := write(t, "names", o.Rack)
		var decoded report.Rack
		if harness.Must(t, json.Unmarshal([]byte(written[render.JSON]), &decoded)); decoded.Hosts[0].Node != "gpu001"+name || !strings.Contains(written[render.Text], name) {
			t.Errorf("the name has changed: %q", decoded.Hosts[0].Node)
		}
		for format, markups := range map[render.Format][]string{render.HTML: {"<b>x", "<code>c"}, render.Markdown: {"<b>", "[a](", "`c`", ";|"}} {
			for _, markup := range markups {
				if strings.Contains(written[format], markup) {
					t.Errorf("the %s has %s", format, markup)
				}
			}
		}
	})
}
