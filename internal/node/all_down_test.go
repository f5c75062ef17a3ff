package node_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func uncabledScene(t *testing.T, cards int) *scene {
	s := newScene(t, ndrCards(cards)...)
	for i := range cards {
		s.unplug(i)
	}
	return s
}

func TestAHostWhoseCablesWereNeverUpHasOneWarning(t *testing.T) {
	for cards, words := range map[int]string{1: "only cable", 2: "all 2 of", 8: "all 8 of"} {
		s := uncabledScene(t, cards)
		s.Booting = true
		s.keeps(time.Minute)
		s.level(problem.LevelUnknown)
		s.Booting = false
		s.keeps(time.Minute, "link_outlier mlx5_0")
		s.level(problem.LevelWarning)
		s.says(words, "{host: 'gpu017', ignore: true}")
		s.restart()
		s.want("link_outlier mlx5_0")
		s.command().want("link_outlier mlx5_0")
		s.Rules = []config.Rule{{Ignore: true}}
		s.want()
		s.level(problem.LevelOK)
	}
}

func TestTheWarningOnCablesThatWereNeverUpEndsWithTheFirstLink(t *testing.T) {
	s := uncabledScene(t, 4)
	s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_0"), Ignore: true}}
	s.want("link_outlier mlx5_1")
	s.train(3, link.NDR)
	s.want()
	s.unplug(3)
	s.want("link_down mlx5_3")
}
