package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Wiring is a picture of two tiers of switches, side by side, and the cables between them. It grows downwards,
// so that names keep their size on a phone and on paper.
type Wiring struct {
	Title string
	// Folded keeps it closed until the reader asks for it.
	Folded      bool
	Left, Right Tier
	Cables      []Cable
}

// Tier is a column of switches.
type Tier struct {
	Title    string
	Switches []Switch
}

// Switch is a box with its ports.
type Switch struct {
	Name  string
	Level problem.Level
	// Ports begin with port 1.
	Ports []Port
	// Faults are written under the box.
	Faults []Fault
}

// Port is a socket of a switch.
type Port struct {
	Cabled bool
	// Level is empty for a port with no fault.
	Level problem.Level
}

// Fault is a few words on what is wrong at a switch.
type Fault struct {
	Level problem.Level
	// Detail follows the text where there is room.
	Text, Detail string
}

func (f Fault) String() string { return text.Printable(text.Join(", ", f.Text, f.Detail)) }

// Cable joins a switch on the left to one on the right, by their places in their tiers.
type Cable struct {
	Left, Right int
	// Fault is zero for a sound cable.
	Fault
	// Absent is true for a cable that is down or missing.
	Absent bool
}

// As in a chart, heights are in pixels, and horizontal places in percent of the width.
const (
	tierHeadHeight, boxHeight, boxGap, faultHeight = 18, 24, 4, 13
	boxWidth                                       = 39
	// mostFaults is how many lines a box has under it.
	mostFaults = 3
	// paperHeight is what A4 has left under a title and a caption. A taller figure is printed smaller,
	// down to leastZoom, at which names have 6.5 pt.
	paperHeight, leastZoom = 920.0, 0.79
)

// FitsPaper reports whether the tier can be printed on one page.
func (t Tier) FitsPaper() bool { return leastZoom*float64(tierHeadHeight+t.height()) <= paperHeight }

// wiringDrawing is geometry, ready for the template.
type wiringDrawing struct {
	Wiring
	Height       int
	Zoom         float64
	Lefts, Boxes []box
	Faulty       []faultyCable
}

type box struct {
	Switch
	X, Y, Width, Height int
	Label               label
	// Columns is the width of Sockets, which are in two rows as on a faceplate.
	Columns int
	Sockets []sockets
	Lines   []faultLine
	// Sound is a path with the sound cables of a box on the left.
	Sound string
}

// label is text for a narrow figure and for a wide one.
type label struct{ Short, Long string }

// sockets is a path with the ports that look alike.
type sockets struct{ Class, Path string }

type faultLine struct {
	Level problem.Level
	Y     int
	Label label
}

type faultyCable struct {
	Cable
	Path string
}

func (w Wiring) draw() wiringDrawing {
	height := max(w.Left.height(), w.Right.height())
	left := w.Left.boxes(0, height)
	right := w.Right.boxes(100-boxWidth, height)
	drawing := wiringDrawing{Wiring: w, Height: tierHeadHeight + height}
	drawing.Zoom = math.Floor(100*min(1, max(leastZoom, paperHeight/float64(drawing.Height)))) / 100
	drawn := map[Cable]bool{}
	for _, cable := range w.Cables {
		if drawn[cable] {
			continue
		}
		drawn[cable] = true
		path := fmt.Sprintf("M%d %dL%d %d", boxWidth, left[cable.Left].Y+boxHeight/2,
			100-boxWidth, right[cable.Right].Y+boxHeight/2)
		if cable.Level == "" {
			left[cable.Left].Sound += path
		} else {
			drawing.Faulty = append(drawing.Faulty, faultyCable{cable, path})
		}
	}
	slices.SortStableFunc(drawing.Faulty, func(a, b faultyCable) int { return problem.CompareUrgency(b.Level, a.Level) })
	drawing.Lefts = left
	drawing.Boxes = slices.Concat(left, right)
	return drawing
}

func (s Switch) height() int { return boxHeight + boxGap + faultHeight*min(len(s.Faults), mostFaults) }

func (t Tier) height() (height int) {
	for _, s := range t.Switches {
		height += s.height()
	}
	return height
}

// boxes spreads the tier evenly over a height.
func (t Tier) boxes(x, height int) (boxes []box) {
	const shortName, longName, shortFault, longFault = 20, 38, 33, 60
	spare := height - t.height()
	y := tierHeadHeight
	for i, s := range t.Switches {
		b := box{Switch: s, X: x, Width: boxWidth, Height: boxHeight}
		b.Label = label{elide(s.Name, shortName), elide(s.Name, longName)}
		b.Y = y + spare*(2*i+1)/(2*len(t.Switches))
		b.Columns, b.Sockets = s.sockets()
		for line, fault := range s.shownFaults() {
			words := label{elide(fault.Text, shortFault), elide(fault.String(), longFault)}
			b.Lines = append(b.Lines, faultLine{fault.Level, boxHeight + faultHeight*(line+1) - 2, words})
		}
		boxes = append(boxes, b)
		y += s.height()
	}
	return boxes
}

func (s Switch) shownFaults() []Fault {
	faults := slices.SortedStableFunc(slices.Values(s.Faults), func(a, b Fault) int {
		return problem.CompareUrgency(a.Level, b.Level)
	})
	if len(faults) <= mostFaults {
		return faults
	}
	rest := faults[mostFaults-1:]
	return append(faults[:mostFaults-1], Fault{Level: rest[0].Level, Text: fmt.Sprintf("and %d more", len(rest))})
}

func (s Switch) sockets() (columns int, all []sockets) {
	// fewestColumns keeps the ports of a small switch as narrow as those of a large one.
	const fewestColumns = 32
	paths := map[string]string{}
	for i, port := range s.Ports {
		class := "empty"
		if port.Level != "" {
			class = "faulty " + string(port.Level)
		} else if port.Cabled {
			class = "cabled"
		}
		if paths[class] == "" {
			all = append(all, sockets{Class: class})
		}
		paths[class] += fmt.Sprintf("M%d %d.5h.8", i/2, i%2)
	}
	for i := range all {
		all[i].Path = paths[all[i].Class]
	}
	return max(fewestColumns, (len(s.Ports)+1)/2), all
}

// elide cuts the middle out of a long text, since names differ at their ends.
func elide(foreign string, limit int) string {
	characters := []rune(text.Printable(foreign))
	if len(characters) <= limit {
		return string(characters)
	}
	head := (limit - 1) / 2
	return strings.TrimSpace(string(characters[:head])) + "…" + string(characters[len(characters)-(limit-1-head):])
}
