package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// The lines of the two commands take a GUID, a name and a port for each end.
const (
	discoveredPort = "SW     2 %2[3]d 0x%016[1]x 4x NDR - CA   647 %2[6]d 0x%016[4]x ( '%[2]s' - '%[5]s' )"
	discoveredGap  = "SW     2 64 0x00000000000000a1 4x ???                                    'leaf-1'"
	linkedPort     = `0x%016[1]x "%30[2]s"      2 %4[3]d[  ] ==( 4X        106.25 Gbps Active/  LinkUp)==>  0x%016[4]x    647 %4[6]d[12] "%[5]s" ( Could be 10.0 Gbps (FDR10))`
	linkedGap      = `0x00000000000000a1 "    leaf-1"      2   64[  ] ==(                Down/ Polling)==>             [  ] "" ( )`
)

func TestPortListsGiveTheirCablesOrAreRefusedWhenCut(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([][2]string{{discoveredPort, discoveredGap}, {linkedPort, linkedGap}}).Draw(t, "format")
		names := rapid.SliceOfN(rapid.StringMatching(`[a-zé][\w;:/,.'"#=()\[\]-]{0,12}( mlx5_\d)?`), 2, 2).Draw(t, "names")
		newline := rapid.SampledFrom([]string{"\n", "\r\n", " \n\n"}).Draw(t, "newline")
		content, last := format[1]+newline, ""
		var want []string
		for _, port := range rapid.SliceOfNDistinct(rapid.IntRange(1, 63), 1, 5, rapid.ID).Draw(t, "ports") {
			last = fmt.Sprintf(format[0], 0xb0, names[1], port+1, 0xa1, names[0], port)
			content += fmt.Sprintf(format[0], 0xa1, names[0], port, 0xb0, names[1], port+1) + newline + last + newline
			want = append(want, fmt.Sprintf("0x00000000000000a1%s:%d to 0x00000000000000b0%s:%d", names[0], port, names[1], port+1))
		}
		slices.Sort(want)
		if got, err := cablesOf("\ufeff" + content); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q and error %v, want %q from:\n%s", got, err, want, content)
		}
		cut := last[:rapid.IntRange(1, strings.LastIndex(last, "0x")+18).Draw(t, "cut")]
		if _, err := cablesOf(content + cut); err == nil || !strings.Contains(err.Error(), "is not a whole line of") {
			t.Fatalf("a file that ends in %q gives the error %v", cut, err)
		}
	})
}
