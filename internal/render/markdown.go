package render

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

func (d *Document) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", escapeMarkdown(d.title()))
	if d.Byline != "" {
		fmt.Fprintf(&out, "\n%s\n", escapeMarkdown(d.Byline))
	}
	for _, s := range d.written() {
		fmt.Fprintf(&out, "\n## %s\n", escapeMarkdown(s.Title))
		if s.Caption != "" {
			fmt.Fprintf(&out, "\n%s\n", markdownSentence(s.Caption))
		}
		if len(s.Items)+len(s.Cards) > 0 {
			out.WriteString("\n")
		}
		for _, card := range s.Cards {
			fmt.Fprintf(&out, "- %s\n", escapeMarkdown(card.String()))
		}
		for _, item := range s.Items {
			out.WriteString(item.markdown())
		}
		for _, t := range s.Tables {
			if t.Title != "" {
				fmt.Fprintf(&out, "\n### %s\n", escapeMarkdown(t.Title))
			}
			out.WriteString("\n" + t.markdown())
		}
	}
	return out.String()
}

func (i Item) markdown() string {
	line := markdownSentence(i.Text) + "\n"
	if i.Label != "" {
		line = fmt.Sprintf("**%s**: %s", escapeMarkdown(strings.TrimSpace(levelWord(i.Level)+" "+i.Label)), line)
	}
	if i.Since != "" {
		line += "  - " + escapeMarkdown(i.Since) + "\n"
	}
	if i.Advice != "" {
		line += "  - What to do: " + markdownSentence(i.Advice) + "\n"
	}
	return "- " + line
}

func markdownSentence(sentence string) string {
	var out strings.Builder
	afterCode := false
	for _, span := range spans(sentence) {
		// Two code spans that touch would run together, and leave their text bare.
		asCode := span.Code && !afterCode && !strings.Contains(span.Text, "<")
		afterCode = asCode
		if asCode {
			out.WriteString("`" + span.Text + "`")
		} else {
			out.WriteString(escapeMarkdown(span.Text))
		}
	}
	return out.String()
}

// markdown returns a GitHub-flavored table.
func (t *Table) markdown() string {
	var out strings.Builder
	writeMarkdownRow(&out, t.titles)
	for _, right := range t.right {
		if right {
			out.WriteString("| ---: ")
		} else {
			out.WriteString("| --- ")
		}
	}
	out.WriteString("|\n")
	for _, cells := range t.rows {
		writeMarkdownRow(&out, cells)
	}
	return out.String()
}

func writeMarkdownRow(out *strings.Builder, cells []string) {
	for _, cell := range cells {
		out.WriteString("| " + escapeMarkdown(cell) + " ")
	}
	out.WriteString("|\n")
}

// escapeMarkdown makes foreign text literal inside a line of Markdown.
func escapeMarkdown(foreign string) string {
	runes := []rune(text.Printable(foreign))
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '<': // Entities are used, since not every dialect lets a backslash escape HTML.
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case strings.ContainsRune("\\`*[]|~$#", r), r == '_' && !insideWord(runes, i):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// insideWord holds for the underscore of mlx5_0, which CommonMark never reads as emphasis.
func insideWord(runes []rune, i int) bool {
	alphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return i > 0 && i+1 < len(runes) && alphanumeric(runes[i-1]) && alphanumeric(runes[i+1])
}
