package report

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/table"
)

func (d *document) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", table.EscapeMarkdown(levelWord(d.Level)+": "+d.Headline))
	for _, s := range d.Sections {
		fmt.Fprintf(&out, "\n## %s\n", s.Title)
		if s.Caption != "" {
			fmt.Fprintf(&out, "\n%s\n", markdownSentence(s.Caption))
		}
		if len(s.Items) > 0 {
			out.WriteString("\n")
		}
		for _, item := range s.Items {
			out.WriteString(item.markdown())
		}
		for _, g := range s.Tables {
			out.WriteString("\n" + g.Markdown())
		}
	}
	return out.String()
}

func (i item) markdown() string {
	line := markdownSentence(i.Text) + "\n"
	if i.Label != "" {
		line = fmt.Sprintf("**%s**: %s", table.EscapeMarkdown(strings.TrimSpace(levelWord(i.Level)+" "+i.Label)), line)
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
		if afterCode = span.Code && !afterCode && !strings.Contains(span.Text, "<"); afterCode {
			out.WriteString("`" + span.Text + "`")
		} else {
			out.WriteString(table.EscapeMarkdown(span.Text))
		}
	}
	return out.String()
}
