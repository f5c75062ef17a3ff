// Package capacity reports how much bandwidth a fleet should have had, had and
// used over time, from the series that alerts/capacity.yml records.
package capacity

import "github.com/ib-exporter/ib_exporter/internal/render"

// Report is the result, and the shape of its JSON. Ratios are from 0 to 1.
type Report struct {
	render.Stamp
	Server string `json:"server"`
	Range
	Period      Period   `json:"period"`
	StepSeconds float64  `json:"step_seconds"`
	Selector    string   `json:"selector"`
	By          []string `json:"by"`
	// Hosts covers the ports of hosts, and SwitchLinks the cables between two
	// switches. Each is nil when there is no data for it.
	Hosts       *Section `json:"hosts"`
	SwitchLinks *Section `json:"switch_links"`
	// Warnings are the server's own, such as that an answer was partial.
	Warnings []string `json:"warnings,omitempty"`
}

// Section is the history of one kind of link.
type Section struct {
	All    Group   `json:"all"`
	Groups []Group `json:"groups"`
	// Worst is the links that lost the most capacity, out of ImpairedLinks
	// that lost any.
	Worst         []Link `json:"worst_links"`
	ImpairedLinks int    `json:"impaired_links"`
}

// Group is the history of the links that share the values of some labels.
type Group struct {
	Labels map[string]string `json:"labels"`
	// PeakLinks is the most links seen at once: what coverage is a share of.
	PeakLinks float64 `json:"peak_links"`
	Total     Figures `json:"total"`
	// Trend is the change of mean utilisation per 30 days, as a difference of
	// ratios. It is nil with less than a week of data.
	Trend   *float64  `json:"utilisation_trend_per_30_days"`
	Periods []Figures `json:"periods"`
	// Incidents covers the whole range.
	Incidents Incidents `json:"incidents"`
	// plotted has the figures that charts draw: Periods, or finer ones if those are few.
	plotted []Figures
}

// Incidents counts the times that a link began to fall short, be it down or degraded.
type Incidents struct {
	Count int `json:"count"`
	// Open are those whose link has not been seen healthy since.
	Open int `json:"open"`
	// MedianRepairSeconds is over those that began and ended within the data. It is nil if none did.
	MedianRepairSeconds *float64 `json:"median_repair_seconds"`
}

// Figures describe a group over a range. A nil part is a gap in the data. Each
// part has its own coverage: the share of link-hours that it rests on. Rates
// are the group's sum, averaged over the time that has data.
type Figures struct {
	Range
	State   *State   `json:"state"`
	Traffic *Traffic `json:"traffic"`
	Probes  *Probes  `json:"probes"`
}

// State compares what the links trained to with what they should have.
type State struct {
	Coverage      float64 `json:"coverage"`
	Availability  float64 `json:"availability"`
	DownHours     float64 `json:"down_hours"`
	DegradedHours float64 `json:"degraded_hours"`
	Expected      float64 `json:"expected_bytes_per_second"`
	Negotiated    float64 `json:"negotiated_bytes_per_second"`
	Lost          float64 `json:"lost_bytes_per_second"`
	LostRatio     float64 `json:"lost_ratio"`
	// LostDownRatio and LostDegradedRatio add up to LostRatio.
	LostDownRatio     float64 `json:"lost_down_ratio"`
	LostDegradedRatio float64 `json:"lost_degraded_ratio"`
}

// Traffic compares each link's busier direction with its payload rate.
type Traffic struct {
	Coverage float64 `json:"coverage"`
	Used     float64 `json:"used_bytes_per_second"`
	Mean     float64 `json:"mean_utilisation"`
	// P95 is over time, of the group as a whole, to the nearest 0.001.
	P95 float64 `json:"p95_utilisation"`
}

// Probes compares what RDMA writes achieved with what their paths allow.
type Probes struct {
	Coverage float64 `json:"coverage"`
	Measured float64 `json:"measured_bytes_per_second"`
	Ceiling  float64 `json:"ceiling_bytes_per_second"`
	Ratio    float64 `json:"measured_ratio"`
}

// Link is what one port or cable lost.
type Link struct {
	Name          string            `json:"name"`
	Labels        map[string]string `json:"labels"`
	DownHours     float64           `json:"down_hours"`
	DegradedHours float64           `json:"degraded_hours"`
	Incidents     int               `json:"incidents"`
	// Lost is averaged over the time in which the link has data.
	Lost float64 `json:"lost_bytes_per_second"`
	// Impaired runs from the start of the first loss to the end of the last.
	Impaired Range `json:"impaired"`
	// Still is "down" or "degraded" if the link has not been seen healthy since.
	Still string `json:"still,omitempty"`
}
