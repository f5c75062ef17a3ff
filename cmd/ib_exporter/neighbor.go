package main

import (
	"context"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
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
// answers to the machine's monitor. A port that lacks one is logged, not an error.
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
	return ctx.Err()
}
