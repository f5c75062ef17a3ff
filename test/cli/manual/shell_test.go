package manual

import (
	"os/exec"
	"regexp"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```")
	// A prompt, or a word in capitals that is neither a variable nor part of a longer word.
	promptOrPlaceholder = regexp.MustCompile(`(?m)^ *\w*\$ |[ =/:][A-Z]{3,}(?:[ :]|$)`)
	shellComment        = regexp.MustCompile(`(?m)(^| )#.*`)
)

func TestEveryShellBlockCanBePasted(t *testing.T) {
	for page, text := range pages(t) {
		for _, match := range shellBlock.FindAllStringSubmatch(text, -1) {
			if output, err := exec.Command("bash", "-n", "-c", match[1]).CombinedOutput(); err != nil {
				t.Errorf("%s: %s", page, output)
			}
			if found := promptOrPlaceholder.FindString(shellComment.ReplaceAllString(match[1], "")); found != "" {
				t.Errorf("%s: a block of commands has %q", page, found)
			}
		}
	}
}
