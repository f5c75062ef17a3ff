package slurmconf

import (
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// maxIncludeDepth also ends a file that includes itself.
const maxIncludeDepth = 10

var (
	include = regexp.MustCompile(`(?i)^include\s+(.+)$`)
	// setting matches the Key=value that begins a line. Spaces may stand around "=" and after ",".
	setting = regexp.MustCompile(`^([\w.]+)\s*=\s*(?:"([^"]*)"|((?:,\s+|\S)*))\s*`)
)

// eachLine gives visit every line that is not blank, of a file and of those that it includes.
func (r *Reader) eachLine(path, content string, depth int, visit func(line string) error) error {
	for number, line := range joinedLines(content) {
		var err error
		if match := include.FindStringSubmatch(line); match != nil {
			err = r.include(filepath.Dir(path), match[1], depth+1, visit)
		} else {
			err = visit(line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func (r *Reader) include(dir, name string, depth int, visit func(line string) error) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("more than the limit of %d nested Includes", maxIncludeDepth)
	}
	path := strings.Trim(name, `"`)
	if r.cluster != "" {
		path = strings.ReplaceAll(path, "%c", r.cluster)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	content, err := r.read(path)
	if err != nil {
		return err
	}
	if err := r.eachLine(path, content, depth, visit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// joinedLines yields each line that holds more than a comment, with its number and without the comment.
// A backslash at its end joins the next to it.
func joinedLines(content string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number, first := 0, 1
		for line := range strings.SplitSeq(content+"\n", "\n") {
			number++
			line, _, _ = strings.Cut(line, "#")
			line, continues := strings.CutSuffix(strings.TrimRightFunc(line, unicode.IsSpace), `\`)
			joined.WriteString(line)
			if continues {
				continue
			}
			if whole := strings.TrimSpace(joined.String()); whole != "" && !yield(first, whole) {
				return
			}
			joined.Reset()
			first = number + 1
		}
	}
}

// settingsOf returns a line's values, by their keys in lower case.
func settingsOf(line string) (map[string]string, error) {
	settings := map[string]string{}
	line = strings.Join(strings.Fields(line), " ") // A pasted line may have no-break spaces.
	for line != "" {
		match := setting.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("want Key=value, not %.40q", line)
		}
		key := strings.ToLower(match[1])
		if _, repeated := settings[key]; repeated {
			return nil, fmt.Errorf("%.40s is given twice", match[1])
		}
		settings[key] = match[2] + match[3]
		line = line[len(match[0]):]
	}
	return settings, nil
}
