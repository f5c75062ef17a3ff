package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// surveyPatience bounds the wait for a driver that holds up a query.
const surveyPatience = 10 * time.Second

// surveyFlags turn on the evidence of neighbors.
type surveyFlags struct {
	wanted bool
	access *accessFlags
}

func addSurveyFlags(clause *kingpin.CmdClause) *surveyFlags {
	f := &surveyFlags{}
	clause.Flag("collector.neighbor", "Judge each link by what both of its ends support, and name the other end. Needs umad access.").BoolVar(&f.wanted)
	f.access = addAccessFlags(clause)
	return f
}

// survey asks every port's neighbor once, if the flags want that, and gives the
// answers to the machine's monitor. A port that lacks one is logged and noted, not an error.
func (f *surveyFlags) survey(ctx context.Context, env *environment, m *machine) error {
	access, err := f.access.open(m)
	if err != nil || !f.wanted {
		return err
	}
	reading, err := readLinks(ctx, m)
	if err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	neighbors := fabric.NewNeighbors(access, env.logger)
	neighbors.Survey(bounded, reading)
	m.monitor.UseNeighbors(neighbors)
	m.lacking = append(m.lacking, describeGaps(neighbors, reading)...)
	return ctx.Err()
}

// describeGaps leaves out the ports that have nobody to ask.
func describeGaps(neighbors *fabric.Neighbors, reading *host.Host) (sentences []string) {
	ports := map[fabric.Gap][]string{}
	for _, port := range reading.Ports() {
		if gap, _ := neighbors.Gap(port.ID); gap != fabric.NoGap && gap != fabric.GapLinkDown && gap != fabric.GapVirtualFunction {
			ports[gap] = append(ports[gap], text.Printable(fmt.Sprintf("%s:%d", port.ID.Device, port.ID.Number)))
		}
	}
	for _, gap := range slices.Sorted(maps.Keys(ports)) {
		sentences = append(sentences, fmt.Sprintf("The neighbor gave no evidence on %s (%s), so a link that could be faster may pass.",
			strings.Join(ports[gap], ", "), gap))
	}
	return sentences
}
