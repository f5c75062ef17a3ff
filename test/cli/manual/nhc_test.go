package manual

import (
	"os/exec"
	"regexp"
	"testing"
)

// Whoever manages a switch chooses its name, and some versions of NHC's die put their message through eval.
func TestTheRecipeForNHCKeepsASwitchsNameText(t *testing.T) {
	recipe := regexp.MustCompile("(?s)```bash\n(.*?)```").FindStringSubmatch(pages(t)["docs/tasks/drain.md"])[1]
	const verdict = `cabled to Bob's leaf; echo ran; : 'x $(echo ran)`
	output, _ := exec.Command("bash", "-c", recipe+`
		ib_exporter() { echo "$0"; return 1; }
		die() { eval printf %s "'$2'"; }
		check_ib_exporter`, verdict).CombinedOutput()
	if want := `cabled to Bobs leaf; echo ran; : x $(echo ran)`; string(output) != want {
		t.Errorf("the reason is %q, want %q", output, want)
	}
}
