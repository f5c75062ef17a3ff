package report

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestASilenceMatchesHostileNamesAsText(t *testing.T) {
	const hostile = `MF0;it's "$(leaf)" \.*|x`
	for _, values := range [][]string{{hostile}, {hostile, "leaf.4"}} {
		argument, err := exec.Command("sh", "-c", "printf %s "+matcher("switch", values)).Output()
		harness.Must(t, err)
		quoted, isPattern := strings.CutPrefix(strings.TrimPrefix(string(argument), "switch="), "~")
		value, err := strconv.Unquote(quoted)
		harness.Must(t, err)
		if !isPattern {
			value = regexp.QuoteMeta(value)
		}
		pattern := regexp.MustCompile("^(?:" + value + ")$")
		if !pattern.MatchString(hostile) || pattern.MatchString("leaf.4") != isPattern || pattern.MatchString("leaf-4") || pattern.MatchString("x") {
			t.Errorf("amtool is given %s", argument)
		}
	}
}
