package listing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/table"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Write renders the listing as "json", "markdown" or "text".
func (l *Listing) Write(w io.Writer, format string) (err error) {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(l)
	case "markdown":
		_, err = io.WriteString(w, l.markdown())
	default:
		_, err = io.WriteString(w, l.text())
	}
	return err
}

// text ends with the verdict, which a long table would scroll away.
func (l *Listing) text() string {
	var out strings.Builder
	if t := l.table(); len(t.Rows()) > 0 {
		out.WriteString(t.Text() + "\n")
	}
	for _, p := range l.Problems {
		fmt.Fprintf(&out, "%s %s: %s\n  %s\n\n", strings.ToUpper(string(p.Severity)), p.Kind, text.Printable(p.Message), text.Printable(p.Advice))
	}
	for _, note := range append(l.notes(), l.verdict()) {
		out.WriteString(text.Printable(note) + "\n")
	}
	return out.String()
}

func (l *Listing) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Fabric\n\n**%s**\n\n", l.verdict())
	for _, note := range l.notes() {
		out.WriteString("- " + table.EscapeMarkdown(note) + "\n")
	}
	if len(l.Problems) > 0 {
		problems := table.New("SEVERITY", "PROBLEM", "SEEN", "ADVICE")
		for _, p := range l.Problems {
			problems.Add(string(p.Severity), string(p.Kind), p.Message, p.Advice)
		}
		out.WriteString("\n" + problems.Markdown())
	}
	if t := l.table(); len(t.Rows()) > 0 {
		out.WriteString("\n" + t.Markdown())
	}
	return out.String()
}

func (l *Listing) table() *table.Table {
	switch {
	case l.Hosts != nil:
		return nodeTable(l.Hosts, true)
	case l.Switches != nil:
		return nodeTable(l.Switches, false)
	default:
		return linkTable(l.Links)
	}
}

// notes are a sentence for each subnet, then what could not be told.
func (l *Listing) notes() (notes []string) {
	for _, s := range l.Subnets {
		var managers []string
		for _, m := range s.Managers {
			managers = append(managers, fmt.Sprintf("%s (%s)", m.End, m.State))
		}
		notes = append(notes, fmt.Sprintf("Subnet %s, from %s: %s, %s. Subnet managers: %s.", s.ID, s.PortID,
			count(s.Switches, "switch", "switches"), count(s.Hosts, "host adapter", "host adapters"), cmp.Or(strings.Join(managers, ", "), "none found")))
	}
	return append(notes, l.Doubts...)
}

func (l *Listing) verdict() string {
	return fmt.Sprintf("%s: %s, %s", strings.ToUpper(string(l.Status)), count(l.linkCount, "link", "links"), count(len(l.Problems), "problem", "problems"))
}

func count(number int, one, several string) string {
	if number == 1 {
		return "1 " + one
	}
	return fmt.Sprint(number, " ", several)
}
