package node_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// pager is a scene that is judged at a steady pace, and that notes which incidents open and close.
type pager struct {
	*scene
	every time.Duration
	// errorsPerSecond are added to the first port's symbol_error while its link is up.
	errorsPerSecond float64
	told            []string
}

// atEachPace plays a story with the exporter's own interval, with frequent scrapes and with rare judgements.
func atEachPace(t *testing.T, name string, story func(*pager)) {
	for _, every := range []time.Duration{3 * time.Second, 8 * time.Second, 15 * time.Second} {
		t.Run(fmt.Sprint(name, " judged every ", every), func(t *testing.T) {
			p := &pager{scene: countingScene(t, link.NDR), every: every}
			p.pass(time.Minute)
			story(p)
		})
	}
}

func (p *pager) pass(d time.Duration) {
	for ; d > 0; d -= p.every {
		if p.errorsPerSecond > 0 && p.port(0).Up() {
			p.count("symbol_error", uint64(p.errorsPerSecond*p.every.Seconds()))
		}
		p.step(p.every)
		for _, turned := range p.verdict.Turned {
			event := map[bool]string{true: "opens", false: "closes"}[turned.Open()]
			p.told = append(p.told, fmt.Sprint(turned.Severity, " ", turned.Kind, " ", event))
		}
	}
}

// lose takes the link down for so long, and brings it back at a speed.
func (p *pager) lose(d time.Duration, speed link.Speed) {
	p.count("link_downed", 1)
	p.unplug(0)
	p.pass(d)
	p.train(0, speed)
}

func (p *pager) reboot() {
	p.restart()
	p.Now = p.Now.Add(3 * time.Minute)
	p.Booting = true
	p.pass(time.Minute)
}

// tells checks what has opened and closed since it was last called.
func (p *pager) tells(want ...string) {
	p.t.Helper()
	if !slices.Equal(p.told, want) {
		p.t.Fatalf("got %q, want %q", p.told, want)
	}
	p.told = nil
}

func (p *pager) newest() incident.Incident { return p.verdict.Incidents.Incidents[0] }

func (p *pager) pageSays(parts ...string) {
	p.t.Helper()
	page := p.newest().Page
	for _, part := range parts {
		if !strings.Contains(page.Summary+"\n"+page.Description, part) {
			p.t.Errorf("%q is not in %+v", part, page)
		}
	}
}

func TestALinkThatIsDownMostOfTheTimePagesOnce(t *testing.T) {
	for _, seconds := range [][2]int{{135, 75}, {150, 100}, {90, 30}, {75, 60}, {600, 20}} {
		atEachPace(t, fmt.Sprintf("down and up for %d s", seconds), func(p *pager) {
			for range 20 {
				p.lose(time.Duration(seconds[0])*time.Second, link.NDR)
				p.pass(time.Duration(seconds[1]) * time.Second)
			}
			p.tells("critical link_down opens")
			p.pass(62 * time.Minute)
			p.tells("critical link_down closes")
		})
	}
}

func TestALinkThatFlapsSlowlyPagesOnce(t *testing.T) {
	for _, apart := range []time.Duration{10 * time.Minute, 21 * time.Minute, 28 * time.Minute} {
		atEachPace(t, fmt.Sprint("lost every ", apart), func(p *pager) {
			for range 7 {
				p.pass(apart)
				p.lose(15*time.Second, link.NDR)
			}
			p.tells("critical link_flapping opens")
			p.pass(time.Hour)
			p.tells("critical link_flapping closes")
		})
	}
}

func TestAProblemFromBeforeThereWereIncidentsPagesThroughABoot(t *testing.T) {
	atEachPace(t, "a slow link", func(p *pager) {
		p.train(0, link.HDR)
		p.pass(3 * time.Minute)
		p.told = nil
		p.history.Incidents = incident.Log{}
		p.unplug(0)
		p.reboot()
		p.tells("critical link_degraded opens")
		p.train(0, link.NDR)
		p.pass(3 * time.Minute)
		p.tells("critical link_degraded closes")
	})
}

func TestAnUpgradeByRebootDoesNotPageForTheShutdown(t *testing.T) {
	for _, down := range []time.Duration{time.Second, 30 * time.Second, 100 * time.Second} {
		for _, upgradedAfterBoot := range []bool{false, true} {
			atEachPace(t, fmt.Sprint("down for ", down, ", after the boot: ", upgradedAfterBoot), func(p *pager) {
				p.unplug(0)
				p.pass(down)
				if upgradedAfterBoot {
					p.reboot()
				}
				p.history.Incidents = incident.Log{}
				p.reboot()
				p.train(0, link.NDR)
				p.pass(5 * time.Minute)
				p.tells()
			})
		}
	}
}

func TestAnIncidentStaysOpenUntilABlamedPortIsProbedAgain(t *testing.T) {
	for name, repair := range map[string]func(*pager){
		"a reseat": func(p *pager) { p.lose(30*time.Second, link.NDR) },
		"a reboot": func(p *pager) {
			p.unplug(0)
			p.reboot()
			p.train(0, link.NDR)
			p.Booting = false
		},
	} {
		atEachPace(t, name, func(p *pager) {
			p.probing(probe.Blame{Kind: problem.ProbeUnreachable, Port: p.port(0).ID})
			p.pass(time.Second)
			p.tells("critical probe_unreachable opens")
			p.probing()
			p.Probes.Ports[0].Untested = true
			repair(p)
			p.pass(time.Hour)
			p.tells()
			p.probing()
			p.pass(140 * time.Second)
			p.tells("critical probe_unreachable closes")
		})
	}
}

func TestAWarningAboutACardOutlastsItsTimeOutOfTheSlot(t *testing.T) {
	atEachPace(t, "pulled for ten minutes", func(p *pager) {
		p.warned()
		hold := state.Holding{HoldRequest: incident.HoldRequest{Duration: 20 * time.Minute}, Given: p.Now}
		hold.Apply(&p.history)
		pulled := *p.device(0)
		p.remove(0)
		p.pass(10 * time.Minute)
		p.Host.Devices = append(p.Host.Devices, pulled)
		p.pass(20 * time.Minute)
		p.tells()
	})
}

func TestRareShortLossesAreNothing(t *testing.T) {
	for lost, apart := range map[time.Duration]time.Duration{10 * time.Second: 12 * time.Hour, 100 * time.Second: 31 * time.Minute} {
		atEachPace(t, fmt.Sprint(lost, " every ", apart), func(p *pager) {
			for range 4 {
				p.lose(lost, link.NDR)
				p.pass(31 * time.Minute)
				p.Now = p.Now.Add(apart - 31*time.Minute)
			}
			p.tells()
		})
	}
}

func TestASlotKeepsItsPastWhenEveryCardIsReplaced(t *testing.T) {
	for _, cards := range []int{2, 8} {
		for kind, spoil := range map[problem.Kind]func(*scene){
			problem.LinkDegraded:  func(s *scene) { s.train(0, link.HDR) },
			problem.DeviceMissing: func(s *scene) { s.remove(0) },
		} {
			p := &pager{scene: newScene(t, ndrCards(cards)...), every: 10 * time.Second}
			p.pass(time.Minute)
			spoil(p.scene)
			p.pass(3 * time.Minute)
			for i := range p.Host.Devices {
				p.device(i).NodeGUID += 0x5000
			}
			p.reboot()
			p.pass(4 * time.Minute)
			p.Booting = false
			p.pass(20 * time.Minute)
			p.tells("critical " + string(kind) + " opens")
			p.level(problem.LevelCritical)
		}
	}
}

func TestAnIncidentFollowsItsCardToAnotherNameAndSlot(t *testing.T) {
	atEachPace(t, "a slow link", func(p *pager) {
		p.train(0, link.HDR)
		p.pass(3 * time.Minute)
		p.rename(0, "ibp119s0")
		p.device(0).PCIAddress = "0000:77:00.0"
		p.pass(20 * time.Minute)
		p.tells("critical link_degraded opens")
		p.pageSays("ibp119s0 port 1 runs at")
	})
}

func TestTheTextOfOnePageFollowsItsSymptoms(t *testing.T) {
	for _, out := range []time.Duration{30 * time.Second, 5 * time.Minute, 70 * time.Minute} {
		atEachPace(t, fmt.Sprint("a slow link's cable is out for ", out), func(p *pager) {
			p.Neighbors = append(p.Neighbors, neighborOf0)
			p.train(0, link.HDR)
			p.pass(3 * time.Minute)
			p.pageSays("mlx5_0 port 1 runs at 200 Gb/s (4X HDR), expected 400 Gb/s (4X NDR), its best rate so far; "+
				"cabled to leaf-3 port 17", "Drain the node if it is still in service. Reseat the cable")
			if open := p.newest(); open.Switch != "leaf-3" || open.Wanted.Gbps != 400 {
				t.Errorf("the incident is %+v", open)
			}
			p.lose(out, link.EDR)
			p.pageSays("mlx5_0 port 1 is down")
			p.pass(time.Minute)
			p.pageSays("runs at 100 Gb/s")
			for range 3 {
				p.lose(20*time.Second, link.HDR)
				p.pass(10 * time.Minute)
			}
			p.lose(20*time.Second, link.NDR)
			p.pass(3 * time.Minute)
			p.tells("critical link_degraded opens", "critical link_degraded closes")
		})
		atEachPace(t, fmt.Sprint("a link with errors dies for ", out), func(p *pager) {
			p.errorsPerSecond = 4
			p.pass(20 * time.Minute)
			p.told = slices.DeleteFunc(p.told, func(line string) bool { return strings.HasPrefix(line, "warning") })
			p.tells("critical link_errors opens")
			p.lose(out, link.NDR)
			p.pageSays("is down")
			p.pass(30 * time.Minute) // It is the same cable.
			p.pageSays("symbol errors")
			p.tells()
			p.errorsPerSecond = 0
			p.lose(time.Minute, link.NDR)
			p.pass(15 * time.Minute)
			p.told = slices.DeleteFunc(p.told, func(line string) bool { return strings.HasPrefix(line, "warning") })
			p.tells("critical link_errors closes")
		})
	}
}

func TestAPageHasFewTextsWhateverItsFiguresDo(t *testing.T) {
	for name, tenMinutes := range map[string]func(*pager){
		"errors": func(p *pager) {
			p.errorsPerSecond = 2 + float64(p.Now.Minute())/20
			p.pass(10 * time.Minute)
		},
		"flaps": func(p *pager) {
			p.lose(20*time.Second, link.NDR)
			p.pass(10 * time.Minute)
		},
	} {
		p := &pager{scene: countingScene(t, link.NDR), every: 10 * time.Second}
		p.pass(time.Minute)
		texts := map[incident.Page]bool{}
		for range 18 {
			if tenMinutes(p); len(p.told) > 0 && p.newest().Severity == problem.Critical {
				texts[p.newest().Page] = true
			}
		}
		if len(texts) == 0 || len(texts) > 3 {
			t.Errorf("%s have %d texts in three hours: %v", name, len(texts), texts)
		}
	}
}

// warned has the first port's adapter get a warning whose advice is to reseat it.
func (p *pager) warned() {
	bus := link.PCIe{GTps: 64, Lanes: 16}
	p.device(0).PCIe = []host.PCIeHop{{Current: link.PCIe{GTps: 32, Lanes: 16}, Max: bus, ParentMax: bus}}
	p.pass(3 * time.Minute)
	p.tells("warning pcie_degraded opens")
	if advice := p.newest().Page.Description; !strings.HasPrefix(advice, "Run `ib_exporter hold 1h mlx5_0` first.") {
		p.t.Errorf("the advice is %q", advice)
	}
}

func TestFollowingAWarningsAdviceWithoutAHold(t *testing.T) {
	for _, apart := range []time.Duration{20 * time.Second, 3 * time.Minute} {
		atEachPace(t, fmt.Sprint("four short losses ", apart, " apart"), func(p *pager) {
			p.warned()
			for range 4 {
				p.lose(15*time.Second, link.NDR)
				p.pass(apart)
			}
			p.device(0).PCIe[0].Current.GTps = 64
			p.pass(3 * time.Minute)
			p.lose(15*time.Second, link.NDR)
			p.pass(time.Hour)
			p.tells("warning pcie_degraded closes")
		})
	}
	for _, apart := range []time.Duration{time.Minute, 4 * time.Minute, 25 * time.Minute} {
		atEachPace(t, fmt.Sprint("losses that go on ", apart, " apart"), func(p *pager) {
			p.warned()
			began := p.Now
			for losses := 1; ; losses++ {
				p.count("link_downed", 1)
				due := losses >= 3 && p.Now.Sub(began) > 15*time.Minute
				p.pass(apart)
				if due {
					break
				}
				p.tells()
			}
			p.tells("critical link_flapping opens")
		})
	}
	atEachPace(t, "two minutes down", func(p *pager) {
		p.warned()
		p.lose(140*time.Second, link.NDR)
		p.tells("critical link_down opens")
	})
}

func TestRebootsThatDropTheLinkFirstAreNoFlaps(t *testing.T) {
	for _, down := range []time.Duration{time.Second, 30 * time.Second, 100 * time.Second} {
		for _, earlierLosses := range []uint64{0, 2} {
			atEachPace(t, fmt.Sprint("down for ", down, " after ", earlierLosses, " losses"), func(p *pager) {
				p.count("link_downed", earlierLosses)
				p.pass(time.Minute)
				for range 4 {
					p.count("link_downed", 1)
					p.unplug(0)
					p.pass(down)
					p.reset("link_downed")
					p.reboot()
					p.train(0, link.NDR)
					p.pass(4 * time.Minute)
					p.Booting = false
					p.keeps(time.Minute)
				}
				p.tells()
			})
		}
	}
}

func TestAPersonEndsAnIncident(t *testing.T) {
	slow := func(p *pager) { p.train(0, link.HDR) }
	forget := func(p *pager) { p.history.Forget(state.Named("mlx5_0")) }
	declare := func(rule config.Rule) func(*pager) { return func(p *pager) { p.Rules = []config.Rule{rule} } }
	for name, c := range map[string]struct {
		spoil, accept func(*pager)
		within        time.Duration
	}{
		"a declared rate":            {slow, declare(config.Rule{RateGbps: 200}), 140 * time.Second},
		"a corrected rate":           {declare(config.Rule{RateGbps: 800}), declare(config.Rule{RateGbps: 400}), 140 * time.Second},
		"ignoring a dead port":       {func(p *pager) { p.unplug(0) }, declare(config.Rule{Ignore: true}), 140 * time.Second},
		"forgetting a rate":          {slow, forget, time.Second},
		"forgetting a dead port":     {func(p *pager) { p.unplug(0) }, forget, time.Second},
		"forgetting a missing card":  {func(p *pager) { p.remove(0) }, forget, time.Second},
		"forgetting a port's losses": {func(p *pager) { p.count("link_downed", 3) }, forgetLosses, time.Second},
	} {
		atEachPace(t, name, func(p *pager) {
			c.spoil(p)
			p.pass(3 * time.Minute)
			c.accept(p)
			p.pass(c.within)
			if len(p.told) != 2 || !strings.HasSuffix(p.told[1], "closes") {
				p.t.Errorf("got %q", p.told)
			}
			if noted := len(p.verdict.Acceptances) > 0; noted != (strings.HasPrefix(name, "forget") && !strings.HasSuffix(name, "losses")) {
				p.t.Errorf("the acceptances are %v", p.verdict.Acceptances)
			}
		})
	}
	atEachPace(t, "forget does not outrank the config", func(p *pager) {
		p.Rules = []config.Rule{{RateGbps: 800}}
		p.pass(3 * time.Minute)
		forget(p)
		p.pass(20 * time.Minute)
		p.tells("critical link_degraded opens")
	})
}

func forgetLosses(p *pager) { p.history.ForgetLosses(state.Everything()) }

func TestACounterThatIsFoundFullClosesNoIncident(t *testing.T) {
	for name, end := range map[string]func(*pager){"a reset": func(p *pager) { p.reset("symbol_error") }, "forget --losses": forgetLosses} {
		for _, off := range []time.Duration{0, 2 * time.Hour} {
			atEachPace(t, fmt.Sprint("off for ", off, " until ", name), func(p *pager) {
				p.errorsPerSecond = 4
				p.pass(20 * time.Minute)
				p.told = nil
				p.errorsPerSecond = 0
				p.restart()
				p.Now = p.Now.Add(off)
				p.count("symbol_error", 1<<16)
				p.pass(time.Hour)
				p.tells()
				end(p)
				p.pass(4 * time.Minute)
				if !slices.Contains(p.told, "critical link_errors closes") {
					p.t.Errorf("got %q", p.told)
				}
			})
		}
	}
}

var neighborOf0 = node.NeighborAnswer{
	Port: host.PortID{Device: "mlx5_0", Number: 1}, Cable: link.Cable{Neighbor: link.Neighbor{Name: "leaf-3", GUID: 0x77, Port: 17}},
}
