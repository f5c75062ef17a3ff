package render

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/version"
	"golang.org/x/term"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// StyleFor stamps a report as made now, and adds color where the output is a terminal that wants it.
func StyleFor(w io.Writer, format Format) Style {
	color := isTerminal(w) && os.Getenv("NO_COLOR") == ""
	return Style{Format: format, Color: color, Made: Stamp{time.Now(), version.Version}}
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Progress says how far a command has got, on one line of a terminal. It is safe for concurrent use.
type Progress struct {
	latest     atomic.Pointer[string]
	stop, done chan struct{}
}

// StartProgress starts a progress line, which appears only if the command takes a while. If w is not a
// terminal and logged is true, it writes a new line now and then, if it has news. Call Stop before printing anything
// else.
func StartProgress(w io.Writer, first string, logged bool) *Progress {
	if !logged && !isTerminal(w) {
		w = io.Discard
	}
	p := &Progress{stop: make(chan struct{}), done: make(chan struct{})}
	p.Set(first)
	go p.show(w)
	return p
}

// Set replaces what is shown.
func (p *Progress) Set(line string) { p.latest.Store(&line) }

// Stop clears a terminal's line.
func (p *Progress) Stop() {
	close(p.stop)
	<-p.done
}

func (p *Progress) show(w io.Writer) {
	const eraseLine = "\r\x1b[K"
	defer close(p.done)
	onTerminal := isTerminal(w)
	interval := 2 * time.Second
	before := ""
	after := "\n"
	if onTerminal {
		interval = 100 * time.Millisecond
		before = eraseLine
		after = ""
	}
	began := time.Now()
	pause := interval
	shown := ""
	for {
		select {
		case <-time.After(pause):
			if !onTerminal { // A log gets ever fewer lines, since a command may run for hours.
				pause = min(max(interval, time.Since(began)/10), 5*time.Minute)
			}
			if line := *p.latest.Load(); line != shown {
				fmt.Fprint(w, before+text.Printable(line)+after)
				shown = line
			}
		case <-p.stop:
			fmt.Fprint(w, before)
			return
		}
	}
}
