package render

import (
	"bufio"
	_ "embed"
	"html"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// PagePolicy lets a page load and run nothing, should text ever pass for markup.
const PagePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"spans":     spans,
		"word":      levelWord,
		"words":     htmlWords,
		"printable": text.Printable,
		"verdict":   (*Document).verdict,
		"contents":  (*Document).hasContents,
		"anchor":    anchor,
		"fold":      foldItems,
		"sheets":    (*Table).sheets,
		"draw":      Chart.drawings,
		"wire":      Wiring.draw,
		"policy":    func() string { return PagePolicy },
		"style":     func() template.CSS { return template.CSS(pageStyle) },
	}).Parse(pageSource))
})

// writeHTML writes one page that needs nothing else.
func (d *Document) writeHTML(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	if err := page().Execute(buffered, d); err != nil {
		return err
	}
	return buffered.Flush()
}

// longestName is the most characters of a word that a page keeps on one line.
const longestName = 40

// htmlWords escapes text, and keeps its names and dates whole: a browser would break them at any hyphen.
func htmlWords(foreign string) template.HTML {
	words := strings.Split(text.Printable(foreign), " ")
	for i, word := range words {
		words[i] = html.EscapeString(word)
		if class := wordClass(word); class != "" {
			words[i] = `<span class="` + class + `">` + words[i] + `</span>`
		}
	}
	return template.HTML(strings.Join(words, " "))
}

// wordClass says where a word may break: a whole one nowhere, a lengthy one only if it is wider than a phone, and an
// endless one anywhere.
func wordClass(word string) string {
	switch width := Width(word); {
	case width > longestName:
		return "endless"
	case width == 1 || !strings.Contains(word, "-"):
		return ""
	case width > longestUnbroken:
		return "lengthy"
	default:
		return "whole"
	}
}

// anchor names a section in an address.
func anchor(title string) string { return strings.Join(strings.Fields(strings.ToLower(title)), "-") }

// hasContents holds for a page of several sections that is longer than a screen.
func (d *Document) hasContents() bool {
	const fewestSections, screenLines, itemLines, figureLines = 3, 40, 4, 12
	lines := 0
	for _, s := range d.Sections {
		lines += itemLines*(1+len(s.Items)) + figureLines*(len(s.Charts)+len(s.Wirings))
		for _, t := range s.Tables {
			lines += len(t.rows)
		}
	}
	return len(d.Sections) >= fewestSections && lines > screenLines
}

// foldedItems keeps the rest of a page within reach when one fault has hundreds of findings.
type foldedItems struct{ Shown, More []Item }

func foldItems(items []Item) foldedItems {
	const shown = 12
	if len(items) <= 2*shown {
		return foldedItems{Shown: items}
	}
	return foldedItems{items[:shown], items[shown:]}
}
