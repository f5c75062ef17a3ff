package report

import (
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/sample"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// SampledFleet is the report on several exporters that were read twice. Its hosts are as they were the second time.
type SampledFleet struct {
	*Fleet
	Between Between `json:"sample"`
}

// Between is what happened between the two readings. It is the JSON form of a sample.Verdict.
type Between struct {
	Seconds  float64       `json:"seconds"`
	Findings List[Finding] `json:"findings"`
	// Doubts say what could not be told. Notes never affect the status.
	Doubts List[Remark] `json:"doubts"`
	Notes  List[Remark] `json:"notes"`
	Rails  List[Rail]   `json:"rails"`
	Quiet  bool         `json:"quiet"`
}

// Finding is something that stands out. Its Place is empty for a whole host.
type Finding struct {
	Kind sample.Oddity `json:"finding"`
	Host string        `json:"host"`
	Place
	Message string `json:"message"`
	Advice  string `json:"advice"`
	// Widespread is true if most busy ports have the same finding.
	Widespread bool `json:"widespread,omitempty"`
}

// Remark is a sentence about a port, or with an empty Place about a host.
type Remark struct {
	Host string `json:"host"`
	Place
	Text string `json:"text"`
}

// Rail is a sample.RailActivity.
type Rail struct {
	Rail    string   `json:"rail"`
	Network string   `json:"network"`
	Ports   int      `json:"ports"`
	Busy    int      `json:"busy_ports"`
	Least   float64  `json:"least_bytes_per_second"`
	Median  float64  `json:"median_bytes_per_second"`
	Most    float64  `json:"most_bytes_per_second"`
	Retries *float64 `json:"retries,omitempty"`
	Errors  *float64 `json:"errors,omitempty"`
}

func newSampledFleet(fleet *Fleet, verdict sample.Verdict, length time.Duration) *SampledFleet {
	s := &SampledFleet{fleet, Between{Seconds: length.Seconds(), Quiet: verdict.Quiet}}
	s.Status = s.Status.Worse(verdict.Level)
	for _, finding := range verdict.Findings {
		s.Between.Findings = append(s.Between.Findings, Finding{
			finding.Kind, fleet.Hosts[finding.Host].name, Place(finding.Port), finding.Message, finding.Advice,
			finding.Widespread,
		})
	}
	remarks := func(all []sample.Remark) (list List[Remark]) {
		for _, remark := range all {
			list = append(list, Remark{fleet.Hosts[remark.Host].name, Place(remark.Port), remark.Text})
		}
		return list
	}
	s.Between.Doubts = remarks(verdict.Doubts)
	s.Between.Notes = remarks(verdict.Gaps)
	for _, rail := range verdict.Rails {
		s.Between.Rails = append(s.Between.Rails, Rail{
			rail.Rail, rail.Network, rail.Ports, rail.Busy, rail.Least, rail.Median, rail.Most, known(rail.Retries),
			known(rail.Errors),
		})
	}
	return s
}

// headline takes the number of findings as they are folded.
func (s *SampledFleet) headline(count int) string {
	var found, problems, silent string
	over := fmt.Sprintf("%s over %s", text.Counted(len(s.Hosts), "host"), unit.Span(s.Between.Seconds))
	unanswered := s.count(func(h *Host) bool { return h.Node == "" })
	switch {
	case unanswered == len(s.Hosts):
	case count > 0:
		found = text.Counted(count, "finding")
	case s.Status == problem.LevelUnknown:
		found = "nothing stands out in what could be seen"
	case s.Status != problem.LevelOK:
		found = "nothing stands out in the counters"
	case s.Between.Quiet:
		found = "the network looks fine, but it carried next to no traffic"
	case len(s.Between.Notes) > 0:
		found = "the network looks fine, as far as its counters show"
	default:
		found = "the network looks fine"
	}
	if troubled := s.count(func(h *Host) bool { return len(h.Problems) > 0 }); troubled > 0 {
		problems = "problems on " + text.Counted(troubled, "host")
	} else if warned := s.count(func(h *Host) bool { return h.Status == problem.LevelWarning }); warned > 0 {
		problems = "trouble with probes on " + text.Counted(warned, "host")
	}
	if unanswered > 0 {
		silent = fmt.Sprintf("%d %s", unanswered, noAnswer)
	}
	return over + ": " + text.Join("; ", found, problems, silent)
}

// Condition implements render.Conditioner. It is always empty, because a host's condition would leave
// out the sample's findings.
func (*SampledFleet) Condition() string { return "" }

// Line implements render.Liner.
func (s *SampledFleet) Line() string {
	first := s.worst()
	items, count := s.findings()
	if count == len(s.Between.Findings) && count > 0 {
		finding := s.Between.Findings[0]
		first = fmt.Sprintf("%s: %s: %s%s", finding.Host, finding.Kind, finding.Message, andMore(count-1))
	} else if count > 0 {
		first = items[0].Label + ": " + items[0].Text + andMore(count-1)
	} else if doubts := s.Between.Doubts; first == "" && len(doubts) > 0 {
		first = text.Join(" ", doubts[0].Host, doubts[0].label()) + ": " + doubts[0].Text
	}
	return render.OneLine(s.Status, text.Join("; ", s.headline(count), first))
}
