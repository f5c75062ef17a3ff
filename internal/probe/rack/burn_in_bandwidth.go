package rack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// lastPeriods is how many periods make up the end of a burn-in.
const lastPeriods = 3

// loadClass is the same for paths that should be equally fast under load.
type loadClass struct {
	speedClass
	within bool
}

// loadJudge grades the periods of a burn-in, and words its findings.
// Under load a port is compared with similar ports and never with its limit, because adapters that share a PCIe switch
// get less when all of them are busy.
type loadJudge struct {
	*judge
	usual map[loadClass]float64
	// underLoad says whose fault the bad periods are.
	underLoad *blame.Inquiry
}

func newLoadJudge(j *judge) *loadJudge {
	l := &loadJudge{judge: j, usual: map[loadClass]float64{}}
	l.findUsual()
	l.underLoad = blame.Inquire(len(l.Ports), l.results())
	return l
}

// nameBadPortsUnderLoad judges the ports that have passed so far, and works out every port's final bandwidth.
func (l *loadJudge) nameBadPortsUnderLoad() {
	for port := range l.Ports {
		load := &l.BurnIn.Ports[port]
		verdict := &l.verdict.Ports[port]
		if verdict.Status == PortOK && !load.Down {
			l.nameIfBad(port)
		}
		within := len(l.periods(port, true)) > 0
		for _, period := range lastFew(l.periods(port, within)) {
			verdict.Sustained = max(verdict.Sustained, load.Periods[period].Bandwidth())
		}
	}
}

// nameUnexplainedTrouble names the stalls and slow periods in which neither port has a fault of its own.
func (l *loadJudge) nameUnexplainedTrouble() {
	named := make([]bool, len(l.Ports))
	for port, p := range l.Ports {
		named[port] = l.verdict.Ports[port].Status != PortOK || l.BurnIn.Hosts[p.Host].Reason != ""
	}
	stalled := func(port int, period LoadPeriod) bool {
		return period.Stalls > 0 && !named[port] && !named[period.Partner]
	}
	l.nameGroups(PortStalled, "had moments in which no data got through", func(port int) bool {
		return slices.ContainsFunc(l.BurnIn.Ports[port].Periods, func(period LoadPeriod) bool {
			return stalled(port, period)
		})
	})
	endedSlow := func(port int) bool {
		last := lastFew(l.periods(port, true))
		excused := func(period int) bool {
			return !l.slow(port, period) || named[l.BurnIn.Ports[port].Periods[period].Partner]
		}
		return !named[port] && len(last) == lastPeriods && !slices.ContainsFunc(last, excused)
	}
	l.nameGroups(PortSlow, "ended much slower than the rail was at first, or than it is on other switches", endedSlow)
}

func lastFew(periods []int) []int { return periods[max(0, len(periods)-lastPeriods):] }

func (l *loadJudge) classOf(port, partner int) loadClass {
	return loadClass{
		speedClass{l.railOf(port), l.pathCeiling([2]int{port, partner})}, l.relation(port, partner) == link.SameSwitch,
	}
}

// findUsual works out the median bandwidth of each class. It uses the first third of the run if
// that was faster, so that a rail that slows down as a whole is noticed.
func (l *loadJudge) findUsual() {
	early := map[loadClass][]float64{}
	all := map[loadClass][]float64{}
	for port := range l.Ports {
		periods := l.BurnIn.Ports[port].Periods
		for i, period := range periods {
			if period.Slices == 0 || period.Partner < port {
				continue
			}
			class := l.classOf(port, period.Partner)
			all[class] = append(all[class], period.Bandwidth())
			if 3*i < len(periods) {
				early[class] = append(early[class], period.Bandwidth())
			}
		}
	}
	for class := range all {
		l.usual[class] = max(stats.Median(early[class]), stats.Median(all[class]))
	}
}

// results has one for each period of each pair. A port that was ever loaded within its switch is judged only there.
func (l *loadJudge) results() (results []blame.Result) {
	mated := make([]bool, len(l.Ports))
	for port := range l.Ports {
		mated[port] = len(l.periods(port, true)) > 0
	}
	for port := range l.Ports {
		for index, period := range l.BurnIn.Ports[port].Periods {
			if period.Slices+period.Stalls == 0 || period.Partner < port {
				continue
			}
			relation := l.relation(port, period.Partner)
			result := blame.Result{
				Ends: [2]int{port, period.Partner}, Relation: relation, Turn: index, Shared: relation != link.SameSwitch,
			}
			for end, judged := range result.Ends {
				result.Grades[end] = l.gradeUnderLoad(judged, index)
				if result.Shared && mated[judged] {
					result.Grades[end] = probe.GradeUnknown
				}
			}
			results = append(results, result)
		}
	}
	slices.SortStableFunc(results, func(a, b blame.Result) int { return a.Turn - b.Turn })
	return results
}

// periods lists the periods in which a port was loaded with a partner on its own
// switch or, if within is false, with any other partner.
func (l *loadJudge) periods(port int, within bool) (indexes []int) {
	for i, period := range l.BurnIn.Ports[port].Periods {
		if period.Slices+period.Stalls > 0 && l.classOf(port, period.Partner).within == within {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (l *loadJudge) slow(port, index int) bool {
	period := &l.BurnIn.Ports[port].Periods[index]
	return period.Slices > 0 && period.Bandwidth() < l.outlierShare()*l.usual[l.classOf(port, period.Partner)]
}

func (l *loadJudge) gradeUnderLoad(port, index int) probe.Grade {
	switch {
	case l.BurnIn.Ports[port].Periods[index].Stalls > 0:
		return probe.GradeUnreachable
	case l.slow(port, index):
		return probe.GradeSlow
	default:
		return probe.GradeGood
	}
}

func (l *loadJudge) nameIfBad(port int) {
	found := l.underLoad.Cases[port]
	fault := cmp.Or(found.Steady, found.Intermittent)
	if fault == nil {
		return
	}
	run := fault.Turns
	periods := l.BurnIn.Ports[port].Periods
	var bandwidths []float64
	stalls := 0
	for _, index := range run {
		stalls += int(periods[index].Stalls)
		if l.slow(port, index) {
			bandwidths = append(bandwidths, periods[index].Bandwidth())
		}
	}
	began := "From the start of the load"
	if run[0] > 0 {
		began = "After " + unit.Span(l.BurnIn.Ends[run[0]-1].Seconds()) + " of load"
	}
	if fault == found.Intermittent {
		began += fmt.Sprintf(", in %d of %d periods,", fault.Count.Slow, fault.Count.Results)
	}
	tested := fmt.Sprintf(" Its partners were %s, which did well with others.", l.listHosts(fault.Witnesses))
	switch last := periods[run[len(run)-1]]; {
	case last.Slices == 0 && fault == found.Steady:
		l.namePort(port, PortUnreachable, began+" it stopped passing data."+tested,
			"Run `ib_exporter check` on the host, and read its kernel log.")
	case 2*len(bandwidths) <= len(run):
		l.namePort(port, PortStalled,
			fmt.Sprintf("%s it passed no data %s.%s", began, text.Counted(stalls, "time"), tested), l.onCable(port, slowPortAdvice))
	default:
		l.namePort(port, PortSlow, fmt.Sprintf("%s it ran at %s, where similar ports ran at %s.%s",
			began, unit.BitRate(stats.Median(bandwidths)), unit.BitRate(l.usual[l.classOf(port, last.Partner)]),
			tested),
			"Look at its temperature and its errors in this report. An adapter that is too hot slows down.")
	}
}

func (l *loadJudge) nameGroups(status PortStatus, what string, holds func(port int) bool) {
	for _, ports := range groupBy(l.portsWhere(holds), l.switchOf) {
		finding := Finding{
			Status:  status,
			Culprit: CulpritPath,
			Subject: l.listHosts(ports) + " on rail " + l.railOf(ports[0]),
			Ports:   ports,
			Message: fmt.Sprintf("Under load, %s %s. No single port explains it.", text.Counted(len(ports), "port"),
				what),
			Advice: "Look at the temperatures and errors in this report, and at the switch's own log. " +
				"Then run the burn-in again, for longer.",
		}
		if name := l.SwitchName(ports[0]); name != "" && len(ports) >= fewestForCommonCause {
			finding.Culprit = CulpritSwitch
			finding.Subject = name + " on rail " + l.railOf(ports[0])
		}
		for _, port := range ports {
			l.mark(port, status)
		}
		l.add(finding)
	}
}
