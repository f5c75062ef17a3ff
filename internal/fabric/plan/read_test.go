package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// cablesOf reads like "leaf-1:17 to gpu01 mlx5_0:1", with the ends and the cables sorted.
func cablesOf(content string) (cables []string, err error) {
	plan, err := parse(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	for _, cable := range plan.Cables {
		var ends []string
		for _, e := range cable {
			ends = append(ends, fmt.Sprintf("%s%s:%d", plan.Nodes[e.Node].GUID, plan.Nodes[e.Node].Name, e.Port))
		}
		cables = append(cables, strings.Join(slices.Sorted(slices.Values(ends)), " to "))
	}
	slices.Sort(cables)
	return cables, nil
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "from,from_port,to,to_port\nleaf-1,1,gpu01 mlx5_0,1\nleaf-1,33,spine-1,2\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, content := range map[string]string{
		"clean":                        clean,
		"from Excel":                   "\ufeffsep=;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(clean) + ";;;\r\n",
		"Excel's Unicode text":         wide,
		"from an old Mac":              strings.ReplaceAll(clean, "\n", "\r"),
		"no header":                    "leaf-1,1,gpu01 mlx5_0,1\nleaf-1,33,spine-1,2",
		"titles, headings and repeats": "Rack 7, 19\" wide\n\n" + clean + "Uplinks,,,\nFROM,From Port,TO,To Port\nSPINE-1,2,Leaf-1,33\n# spare\n#leaf-1,2,gpu02,1\nleaf-1,34,,\n",
		"a vendor's columns": "Cable,Source Rack,Source Device,Source Port,Destination Device,Destination Port,Length\n" +
			"1,A7,leaf-1,P1,gpu01,mlx5_0/1,\"1,5 m\"\n2,A7, leaf-1\u00a0,port 33,spine-1,2.0,3 m\n",
		"a narrower second table": "Pod,2,Rack,7\nRack,U,Name,HCA/Port,Rack,U,Name,Port\nR1,10,gpu01,mlx5_0/1,R2,30,leaf-1,1\n" +
			"R1,10,gpu01,2,,,,\n\nLeaf,Port,Spine,Port\nleaf-1,33,spine-1,2\n",
		"comments":            "#leaf-1,2,gpu02,1\n#leaf-1,3,gpu03,1\n" + clean + "#leaf-1;4;gpu04;1\n",
		"ports first":         "to_port,from_port,to,from\n1,1,gpu01  mlx5_0,leaf-1\n2,33,spine-1,leaf-1\n",
		"device column":       "Switch,Port,Host,Device,Port\nleaf-1,1,gpu01,mlx5_0,1\nleaf-1,33,spine-1,-,2\n",
		"the metrics' labels": "name,port,neighbor,neighbor_port\nleaf-1,1,gpu01,mlx5_0:1\nleaf-1,33,spine-1,2\n",
	} {
		got, err := cablesOf(content)
		if diff := cmp.Diff([]string{"gpu01 mlx5_0:1 to leaf-1:1", "leaf-1:33 to spine-1:2"}, got); err != nil || diff != "" {
			t.Errorf("%s: error %v; (-want +got):\n%s", name, err, diff)
		}
	}
}

const discovered = `#
# Topology file: generated on Wed Aug  6 16:11:23 2025
Non-Chassis Nodes

vendid=0x2c9
switchguid=0xa1(a1)
Switch	65 "S-00000000000000a1"		# "MF0;leaf "1":MQM9700/U1" enhanced port 0 lid 3 lmc 0
[1][ext 4]	"H-00000000000000b1"[2](b3) 		# "gpu01 mlx5_0" lid 7 4xNDR
[65]	"H-00000000000000c1"[1](c1) 		# "Mellanox Technologies Aggregation Node" lid 9 4xNDR

caguid=0xc1
Ca	1 "H-00000000000000c1"		# "Mellanox Technologies Aggregation Node"

caguid=0xb1
Ca	2 "H-00000000000000b1"		# "gpu01 mlx5_0"
[2](b3) 	"S-00000000000000a1"[1][ext 4]		# lid 7 lmc 0 "MF0;leaf "1":MQM9700/U1" lid 3 4xNDR
`

func TestIbnetdiscoverOutput(t *testing.T) {
	for content, want := range map[string]string{
		discovered: `0x00000000000000a1MF0;leaf "1":MQM9700/U1:1 to 0x00000000000000b1gpu01 mlx5_0:2`,
		"switchguid=0xa1\r\nSwitch 8 \"leaf\"\r\n[1] \"n1\"[1]\r\n\r\nHca 1 \"n1\"\r\n": "0x00000000000000a1leaf:1 to n1:1",
	} {
		if got, err := cablesOf(content); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q and error %v, want %q", got, err, want)
		}
	}
}

func TestBadPlansNameTheirCause(t *testing.T) {
	const header = "from,from_port,to,to_port\n"
	cut, _, _ := strings.Cut(discovered, "caguid=0xb1")
	for content, want := range map[string]string{
		"Switch: 0xa1 leaf:\n 3 1[  ] ==( Down/ Polling)==> [  ] \"\" ( )\n":                    "iblinkinfo without -l",
		"Host,HCA,Switch,Port\nn1,0,leaf,1\n":                                                   `line 2: "0" is not an adapter`,
		header + "leaf,9/1,n1,1\nleaf,9/1,n2,1\n":                                               "line 3: leaf port 9/1 already has another cable",
		header + "leaf,1,n1,1\nleaf;2;n2;1\n":                                                   `line 3: "leaf;2;n2;1" is one cell`,
		header + "leaf,1,n1,1\n\"leaf,2,n2,mlx5_0\"\n":                                          `line 3: "leaf,2,n2,mlx5_0" is one cell`,
		header + "leaf,1,n1,1\nfrom,source,port,to\n":                                           `line 3: the columns "from" and "source" mean the same`,
		"Knoten,Karte,Switch,Buchse\nn1,1,leaf,1\nn2,1,leaf,2\n" + header + "leaf,33,spine,1\n": "line 2: it looks like a cable",
		" \n":                                               "empty",
		"PK\x03\x04\x00":                                    "save a spreadsheet as CSV",
		"what,is,this\n1,2,3\n":                             "no CSV header",
		header:                                              "lists no cable",
		header + "leaf,2/17,n1,1\n":                         `line 2: "2/17" is not a port`,
		header + "leaf,1/2/2025,n1,1\n":                     "turns 9/1 into a date",
		header + "leaf,17-Jan,n1,1\n":                       `line 2: "17-Jan" is not a port`,
		header + "leaf,256,n1,1\n":                          "from 1 to 255",
		header + "leaf,,n1,\n":                              "line 2: neither end has a port",
		header + "\n,2,n1,1\n":                              "line 3: an end of the cable has no name",
		header + "leaf,1,leaf,1\n":                          "the same port",
		header + "\"leaf,1,n1,1\n":                          "line 2",
		header + "a,1,b,1\nA,1,c,1\n":                       "line 3: A port 1 already has another cable, from line 2",
		header + strings.Repeat("x", 300) + ",1,b,1\n":      "limit of 256 bytes",
		header + strings.Repeat(",", 1<<17):                 "limit of 64 KiB",
		"from,source,port,to\n":                             `"from" and "source" mean the same`,
		"from guid,port,to\n2.5E+15,1,n1\n":                 "begins with 0x",
		cut:                                                 "line 8: the node \"H-00000000000000b1\" has no record of its own",
		discovered + "[3] nonsense\n":                       "line 17: a port's line",
		discovered + "ibwarn: timeout\n":                    "line 17: \"ibwarn: timeout\" is not a line",
		`{"hosts": []}`:                                     `no "links"`,
		`{"links": [{"ends": [{"name": "a"`:                 "unexpected EOF",
		`{"links": [{"ends": [{"port": 1}, {"port": 1}]}]}`: "link 1: an end of the cable has no name",
	} {
		if _, err := cablesOf(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: error %v, want %q", content, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan")
	if err := os.WriteFile(path, nil, 0o644); err != nil || os.Truncate(path, maxBytes+1) != nil {
		t.Fatal("cannot make a large file: ", err)
	}
	for _, path := range []string{path, filepath.Dir(path)} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "plain file of up to 256 MiB") {
			t.Errorf("%s: error %v", path, err)
		}
	}
	if _, err := cablesOf(strings.Repeat("a,1,b,1\n", maxCSVBytes/8+1)); err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") {
		t.Errorf("a long CSV: error %v", err)
	}
	b := newBuilder()
	b.plan.Cables = make([]cabling.PlannedCable, maxCables)
	if err := b.add(end{PlannedNode: cabling.PlannedNode{GUID: 1}, port: 1}, end{PlannedNode: cabling.PlannedNode{GUID: 2}, port: 1}, "line", 1); err == nil {
		t.Error("one cable too many is taken")
	}
}

func TestTheThreeFormatsGiveTheSameCables(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-zé][\w;:/,."#=\[\]-]{0,12}( mlx5_\d)?`), 2, 6).Draw(t, "names")
		ends := rapid.SliceOfNDistinct(rapid.IntRange(0, len(names)*8-1), 2, 16, rapid.ID).Draw(t, "ends")
		separator, newline := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "separator"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		endAt := func(i int) graph.End {
			return graph.End{EndID: link.EndID{GUID: link.GUID(1 + ends[i]/8), Port: 1 + ends[i]%8}, Name: names[ends[i]/8]}
		}
		var want []string
		var links []map[string][]graph.End
		rows, ports := []string{strings.Join([]string{"a", "a guid", "a port", "b", "b guid", "b port"}, separator)}, map[link.GUID]string{}
		for i := 0; i+1 < len(ends); i += 2 {
			pair := []graph.End{endAt(i), endAt(i + 1)}
			var cells, labels []string
			for side, e := range pair {
				cells = append(cells, `"`+strings.ReplaceAll(e.Name, `"`, `""`)+`"`, e.GUID.String(), fmt.Sprint(e.Port))
				labels = append(labels, fmt.Sprintf("%s%s:%d", e.GUID, e.Name, e.Port))
				ports[e.GUID] += fmt.Sprintf("[%d]\t\"S-%016x\"[%d]\t# \"%s\" lid 1 4xNDR%s", e.Port, uint64(pair[1-side].GUID), pair[1-side].Port, pair[1-side].Name, newline)
			}
			slices.Sort(labels)
			want, rows, links = append(want, strings.Join(labels, " to ")), append(rows, strings.Join(cells, separator)), append(links, map[string][]graph.End{"ends": pair})
		}
		topology := ""
		for i, name := range names {
			topology += fmt.Sprintf("Switch\t8 \"S-%016x\"\t# \"%s\" base port 0%s%s", i+1, name, newline, ports[link.GUID(i+1)])
		}
		listed, _ := json.Marshal(map[string][]map[string][]graph.End{"links": links})
		slices.Sort(want)
		for _, content := range []string{strings.Join(rows, newline), topology, string(listed)} {
			if got, err := cablesOf(content); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q and error %v, want %q from:\n%s", got, err, want, content)
			}
		}
	})
}

// checkAnyInput fails unless a content is refused, or gives a plan whose every end is a port of one of its nodes.
func checkAnyInput(t rapid.TB, content string) {
	plan, err := parse(strings.NewReader(content))
	for i := 0; err == nil && i < 2*len(plan.Cables); i++ {
		if e := plan.Cables[i/2][i%2]; e.Port < 0 || e.Port > 255 || plan.Nodes[e.Node] == (cabling.PlannedNode{}) {
			t.Fatalf("%q gives the end %v of %v", content, e, plan.Nodes)
		}
	}
}

func samples() []string {
	return []string{discovered, "from,from_port,to,to_port\nleaf-1,1,gpu01,mlx5_0:1\n", `{"links": [{"ends": [{"name": "a", "port": 1}, {"name": "b", "port": 2}]}]}`}
}

func TestDamagedPlans(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		content := rapid.SampledFrom(samples()).Draw(t, "sample")
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(content)).Draw(t, "from")
			to := min(len(content), from+rapid.IntRange(0, 20).Draw(t, "length"))
			content = content[:from] + rapid.StringMatching(`[\]\[",;\n 09-]{0,3}`).Draw(t, "text") + content[to:]
		}
		checkAnyInput(t, content)
	})
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, content string) { checkAnyInput(t, content) })
}

func TestABadPlanKeepsTheLastGoodOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.csv")
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		write("a,1,b,1\n")
		var logged strings.Builder
		file, err := Open(path, func() {}, log.NewLogfmtLogger(&logged))
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = file.Run(t.Context()) }()
		expect := func(cables int, stale bool) {
			t.Helper()
			time.Sleep(3 * time.Minute)
			synctest.Wait()
			var evidence monitor.Evidence
			if file.AddTo(&evidence); len(evidence.Fabric.Plan.Cables) != cables || evidence.Fabric.Plan.Stale != stale {
				t.Errorf("the plan is %+v, want %d cables and stale %t", evidence.Fabric.Plan, cables, stale)
			}
		}
		write("a,1,b,1\na,2,c,1\n")
		expect(2, false)
		write("a,1,b,1\na,two,c,1\n")
		if expect(2, true); strings.Count(logged.String(), "line 2") != 1 {
			t.Errorf("the bad line is not logged once:\n%s", &logged)
		}
		_ = os.Remove(path)
		expect(2, true)
		write("a,1,b,1\n")
		expect(1, false)
	})
}
