package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// slowestReadsShown keeps the summary on one screen. The archive has every kind of read.
const slowestReadsShown = 5

// DescribeTrial sums up what the trial command has saved in a file.
func DescribeTrial(file string, trial *snapshot.Trial, answers []node.PHYAnswer) *render.Document {
	document := &render.Document{Headline: "Saved " + file + ", without the names of hosts and switches"}
	document.Add(trialBandwidth(trial.Paths), trialRegisters(answers), trialReads(trial))
	return document
}

func trialBandwidth(paths []snapshot.TrialPath) render.Section {
	if len(paths) == 0 {
		return render.Section{Title: "Bandwidth", Items: render.Notes("It was not measured, since no peer was named.")}
	}
	table := render.NewTable("PORT", "QUEUE PAIRS", "WRITE", "READ", "CEILING", "FAILURE").
		AlignRight("QUEUE PAIRS", "WRITE", "READ", "CEILING")
	for _, path := range paths {
		table.Add(path.Port.Short(), strconv.Itoa(path.Queues),
			unit.Gigabits(path.Write), unit.Gigabits(path.Read), unit.Gigabits(path.Ceiling), string(path.Reason))
	}
	return render.Section{Title: "Bandwidth", Caption: "Figures are in Gb/s.", Tables: []*render.Table{table}}
}

func trialRegisters(answers []node.PHYAnswer) render.Section {
	table := render.NewTable("PORT", "RESULT")
	for _, answer := range answers {
		result := "it answered"
		if answer.Gap != "" {
			result = "no reading: " + string(answer.Gap)
		} else if answer.Reading != nil && len(answer.Reading.Unanswered) > 0 {
			result += ", except for " + strings.Join(answer.Reading.Unanswered, ", ")
		}
		table.Add(answer.Port.Short(), result)
	}
	return render.Section{Title: "Registers", Tables: []*render.Table{table}}
}

func trialReads(trial *snapshot.Trial) render.Section {
	slowestFirst := slices.SortedStableFunc(slices.Values(trial.Reads), func(a, b snapshot.Reads) int {
		return cmp.Compare(b.Median, a.Median)
	})
	table := render.NewTable("SLOWEST FILES", "READS", "MEDIAN", "LONGEST").AlignRight("READS", "MEDIAN", "LONGEST")
	for _, reads := range slowestFirst[:min(len(slowestFirst), slowestReadsShown)] {
		table.Add(reads.Of, strconv.Itoa(reads.Count), unit.Latency(reads.Median), unit.Latency(reads.Longest))
	}
	times := fmt.Sprintf("The first reading of the host took %s, and the later ones at most %s.",
		unit.Latency(trial.Readings[0]), unit.Latency(slices.Max(trial.Readings[1:])))
	return render.Section{Title: "Reads", Items: render.Notes(times), Tables: []*render.Table{table}}
}
