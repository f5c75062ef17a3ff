package collector

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
)

func TestAnOldSweepKeepsAnIncidentOpenButNoLongerSeesIt(t *testing.T) {
	sweep := &graph.Sweep{Time: time.Unix(1e9, 0), Interval: time.Minute}
	for age, seen := range map[time.Duration]float64{5 * time.Minute: 1, 6 * time.Minute: 0} {
		verdict := &fabric.Verdict{
			Time:      sweep.Time.Add(age),
			Incidents: []fabric.Incident{{Since: sweep.Time, Seen: true}},
		}
		var samples Samples
		collectFabricIncidents(verdict, sweep, &samples)
		for metric, want := range map[*Metric]float64{
			fabricIncident: 1, fabricIncidentAge: age.Seconds(), fabricIncidentSeen: seen,
		} {
			if got := samples.family(metric).Metric[0].GetGauge().GetValue(); got != want {
				t.Errorf("after %s, %s is %g, want %g", age, metric.Name, got, want)
			}
		}
	}
}
