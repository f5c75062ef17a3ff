package tree

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// An archive is a txtar file whose first line names the format. A section is
// one file, or, when its name ends in a slash, a directory with an entry a line:
//
//	-- class/infiniband/ --
//	mlx5_0 -> ../../devices/pci0000:00/0000:00:02.0/infiniband/mlx5_0
//	-- class/infiniband/mlx5_0/ports/1/ --
//	state = 4: ACTIVE
//	rate ! EINVAL
//	lid ! HANG
//
// A plain value stands for itself and a newline. Any other text is Go-quoted, and a name that was listed but never
// read is saved as "". After "!" comes the errno with which reads fail, or HANG if they never return. A line that
// starts with "#" is a comment. Paths are relative to /sys, and may lead through a link that came earlier. What does
// not come from sysfs is under host/: see NodeNameFile. An archive is held in memory, and never unpacked.
const (
	formatName    = "ib_exporter archive v"
	formatVersion = 1
	hangWord      = "HANG"
	// MaxArchiveBytes is the size past which an archive is refused.
	MaxArchiveBytes = 16 << 20
	// maxErrno is above every errno that Linux names.
	maxErrno = 200
)

// ReadArchive reads an archive from a file.
func ReadArchive(name string) (*Archive, error) {
	data, err := text.ReadFile(name, MaxArchiveBytes)
	if err != nil {
		return nil, err
	}
	archive, err := ParseArchive(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return archive, nil
}

// ParseArchive refuses an archive with a path or a link that leads outside it.
func ParseArchive(data []byte) (*Archive, error) {
	sections := txtar.Parse(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	var version int
	_, err := fmt.Sscanf(strings.TrimSpace(string(sections.Comment)), formatName+"%d", &version)
	switch {
	case err != nil && len(sections.Files) == 0:
		return nil, errors.New("neither a directory nor a sysfs archive")
	case version > formatVersion:
		return nil, fmt.Errorf("archive version %d needs a newer ib_exporter; this one reads up to %d",
			version, formatVersion)
	}
	archive := &Archive{}
	for _, section := range sections.Files {
		if err := archive.addSection(section); err != nil {
			return nil, err
		}
	}
	for _, entry := range archive.entries {
		if entry.Kind != Link {
			continue
		}
		if _, err := Resolve(archive, entry.Path); err != nil {
			return nil, fmt.Errorf("link %q: %w", entry.Path, errors.Unwrap(err))
		}
	}
	return archive, nil
}

func (a *Archive) addSection(section txtar.File) error {
	name, err := unquote(section.Name)
	if err != nil {
		return fmt.Errorf("section %.200q: %w", section.Name, err)
	}
	dir, isDir := strings.CutSuffix(name, "/")
	if !isDir {
		if strings.Contains(name, " -> ") {
			return fmt.Errorf("section %.200q: a link is a line in its directory's section", name)
		}
		return a.Add(Entry{Path: name, Kind: Value, Text: string(section.Data)})
	}
	if err := a.Add(Entry{Path: dir}); err != nil {
		return err
	}
	resolved, err := Resolve(a, dir)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(section.Data)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		entry, err := parseLine(line)
		if err == nil {
			entry.Path = path.Join(resolved, entry.Path)
			err = a.Add(entry)
		}
		if err != nil {
			return fmt.Errorf("section %q, line %.200q: %w", name, line, err)
		}
	}
	return nil
}

func parseLine(line string) (Entry, error) {
	word, err := strconv.QuotedPrefix(line)
	if err != nil {
		word, _, _ = strings.Cut(line, " ")
	}
	operator, operand, _ := strings.Cut(strings.TrimSpace(line[len(word):]), " ")
	operand = strings.TrimSpace(operand)
	name, nameErr := unquote(word)
	value, valueErr := unquote(operand)
	if err := errors.Join(nameErr, valueErr); err != nil {
		return Entry{}, err
	}
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return Entry{}, errors.New("not a file name: it leads outside its directory")
	}
	switch operator {
	case "=":
		if value == operand {
			value += "\n"
		}
		return Entry{Path: name, Kind: Value, Text: value}, nil
	case "->":
		return Entry{Path: name, Kind: Link, Text: value}, nil
	case "!":
		return parseFailure(name, value)
	}
	return Entry{}, errors.New("want NAME = VALUE, NAME -> TARGET or NAME ! ERRNO")
}

func parseFailure(name, word string) (Entry, error) {
	if word == hangWord {
		return Entry{Path: name, Kind: Hang}, nil
	}
	for errno := syscall.Errno(1); errno < maxErrno && word != ""; errno++ {
		if unix.ErrnoName(errno) == word {
			return Entry{Path: name, Kind: Failure, Errno: errno}, nil
		}
	}
	return Entry{}, fmt.Errorf("%.40q is neither an errno name nor %s", word, hangWord)
}

// Format writes the archive. comment follows the line that names the format.
func (a *Archive) Format(comment string) []byte {
	sections := &txtar.Archive{Comment: fmt.Appendf(nil, "%s%d\n%s", formatName, formatVersion, comment)}
	for _, dir := range append([]Entry{{Path: "."}}, a.Entries()...) {
		if dir.Kind != Directory {
			continue
		}
		var lines []byte
		var files []txtar.File
		for _, name := range slices.Sorted(slices.Values(a.children[dir.Path])) {
			if entry := a.entries[path.Join(dir.Path, name)]; entry.fitsSection() {
				files = append(files, txtar.File{Name: entry.Path, Data: []byte(entry.Text)})
			} else if entry.Kind != Directory {
				lines = fmt.Appendln(lines, quoteWord(name), entry.operation())
			}
		}
		emptyBelowRoot := len(a.children[dir.Path]) == 0 && dir.Path != "."
		if len(lines) > 0 || emptyBelowRoot {
			sections.Files = append(sections.Files, txtar.File{Name: quoteWord(dir.Path + "/"), Data: lines})
		}
		sections.Files = append(sections.Files, files...)
	}
	return txtar.Format(sections)
}

// fitsSection holds for a file of several lines that a section of its own keeps exactly.
func (e Entry) fitsSection() bool {
	severalLines := strings.Count(e.Text, "\n") > 1 && strings.HasSuffix(e.Text, "\n")
	if e.Kind != Value || !severalLines || e.Path != quoteWord(e.Path) {
		return false
	}
	holdsMarker := strings.Contains("\n"+e.Text, "\n-- ")
	unprintable := strings.ContainsFunc(e.Text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
	return !holdsMarker && !unprintable
}

func (e Entry) operation() string {
	switch e.Kind {
	case Link:
		return "-> " + quoteWord(e.Text)
	case Hang:
		return "! " + hangWord
	case Failure:
		if name := unix.ErrnoName(e.Errno); name != "" {
			return "! " + name
		}
		return "! EIO"
	default:
		if value, found := strings.CutSuffix(e.Text, "\n"); found && isPlain(value) {
			return "= " + value
		}
		return "= " + strconv.Quote(e.Text)
	}
}

func isPlain(value string) bool {
	return value != "" && value == strings.TrimSpace(value) && strconv.Quote(value) == `"`+value+`"`
}

// quoteWord also quotes what would read as a comment, a section marker or
// another kind of Go literal.
func quoteWord(word string) string {
	if isPlain(word) && !strings.Contains(word, " ") && !strings.ContainsAny(word[:1], "#-'`") {
		return word
	}
	return strconv.Quote(word)
}

func unquote(word string) (string, error) {
	if !strings.HasPrefix(word, `"`) {
		return word, nil
	}
	return strconv.Unquote(word)
}
