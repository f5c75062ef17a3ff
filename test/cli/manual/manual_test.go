// Package manual checks that the README and docs/ name only what exists.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// pages are the manual's texts, by their paths from the top of the repository.
func pages(t *testing.T) map[string]string {
	t.Helper()
	t.Chdir(harness.Root(t))
	paths, err := filepath.Glob("docs/*/*.md")
	harness.Must(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, "docs/runbook.md", "README.md") {
		content, err := os.ReadFile(path)
		harness.Must(t, err)
		texts[path] = string(content)
	}
	return texts
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```")
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	link      = regexp.MustCompile(`\]\(([^)]+)\)|src="([^"]+)"`)
	// GitHub leaves these characters out of a heading's anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(text string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkResolves(t *testing.T) {
	texts, linked := pages(t), map[string]bool{}
	texts["CHANGELOG.md"] = readAll(t, "CHANGELOG.md")
	for page, text := range texts {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := match[1] + match[2]
			if strings.HasPrefix(target, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			path := page
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); err != nil || anchor != "" && !slices.Contains(anchors(texts[path]), anchor) {
				t.Errorf("%s links to %s, which does not exist", page, target)
			}
			linked[path] = linked[path] || page == "README.md"
		}
	}
	for page := range texts {
		if !linked[page] && page != "README.md" {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func TestEveryFileAndMakeTargetThatIsNamedExists(t *testing.T) {
	file := regexp.MustCompile("[` ]((?:alerts|cmd|collector|dashboards|deploy|docs|fixtures|internal|test)/[\\w./*-]*\\w)")
	target := regexp.MustCompile("(?m)(?:`|^|\\$ )make ([a-z-]+)")
	texts := pages(t)
	makefile, err := os.ReadFile("Makefile")
	harness.Must(t, err)
	for page, text := range texts {
		for _, match := range file.FindAllStringSubmatch(text, -1) {
			if found, _ := filepath.Glob(match[1]); found == nil {
				t.Errorf("%s names %s, which does not exist", page, match[1])
			}
		}
		for _, match := range target.FindAllStringSubmatch(text, -1) {
			declared := `(?m)^(\.PHONY:|SUITES|MODULES|-include).*[ /](test-)?` + strings.TrimPrefix(match[1], "test-") + `\b`
			if !regexp.MustCompile(declared).Match(makefile) {
				t.Errorf("%s names make %s, which does not exist", page, match[1])
			}
		}
	}
}

func TestEveryPageThatTheSourceNamesExists(t *testing.T) {
	texts := pages(t)
	named, err := exec.Command("git", "-c", "safe.directory=*", "grep", "-Eo", `[^/]docs/[a-z/-]+\.md`).Output()
	harness.Must(t, err)
	for _, match := range regexp.MustCompile(`(?m)^(.*?):.(docs/.*)`).FindAllStringSubmatch(string(named), -1) {
		if _, exists := texts[match[2]]; !exists {
			t.Errorf("%s names %s, which does not exist", match[1], match[2])
		}
	}
}
