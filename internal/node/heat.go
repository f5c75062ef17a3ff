package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// In degrees Celsius.
const (
	// cooling is how far a part must cool below a level that it has reached, so that hovering there is one problem.
	cooling = 3
	// No part has a limit outside these, and none that still answers is hotter. Drivers show 255 or 8191 for a
	// reading that failed or is below zero.
	lowestLimit, hottest = 50, 150
)

// isCredible is false for a sensor without a limit, and for figures that no working sensor gives.
func isCredible(sensor host.Temperature) bool {
	atEndOfScale := sensor.Celsius >= 127 && sensor.Celsius <= 128 // The most that a signed byte holds.
	return sensor.Celsius <= hottest && !atEndOfScale &&
		sensor.Critical.Value >= lowestLimit && sensor.Critical.Value <= hottest
}

// heatOf grades a sensor. It returns "" for one that is cool enough. open is the severity of the problem so far.
func heatOf(sensor host.Temperature, open problem.Severity) problem.Severity {
	critical := sensor.Critical.Value
	warning := critical - cable.NearCelsius
	if sensor.Warning.Value >= lowestLimit {
		warning = min(warning, sensor.Warning.Value)
	}
	if open != "" {
		warning -= cooling
	}
	if open == problem.Critical {
		critical -= cooling
	}
	switch {
	case sensor.Celsius >= critical:
		return problem.Critical
	case sensor.Celsius >= warning:
		return problem.Warning
	}
	return ""
}

// judgeHeat quotes the chip's and the module's sensor that are nearest to their limits, even if only one is hot:
// the other tells bad airflow from a bad part.
func judgeHeat(name string, sensors []host.Temperature, open problem.Severity) (finding problem.Finding) {
	for _, sensor := range sensors {
		if severity := heatOf(sensor, open); severity != "" && finding.Severity != problem.Critical {
			finding.Severity = severity
		}
	}
	if finding.Severity == "" {
		return problem.Finding{}
	}
	sensors = slices.SortedStableFunc(slices.Values(sensors), func(a, b host.Temperature) int {
		return cmp.Compare(a.Critical.Value-a.Celsius, b.Critical.Value-b.Celsius)
	})
	var clauses []string
	for i, sensor := range sensors {
		if !slices.ContainsFunc(sensors[:i], func(other host.Temperature) bool { return other.Module == sensor.Module }) {
			clauses = append(clauses,
				fmt.Sprintf("its %s is at %.4g °C (limit %.4g °C)", sensor.Part(), sensor.Celsius, sensor.Critical.Value))
		}
	}
	verb := "runs hot"
	finding.Advice = "Check the fans, the airflow over the card and the temperature of the air that comes in. " +
		"If only the module is hot and those beside it are not, replace it."
	if finding.Severity == problem.Critical {
		verb = "is overheating"
		finding.Advice = drainFirst + ": the part may slow down or switch itself off. " + finding.Advice
	}
	finding.Message = fmt.Sprintf("%s %s: %s", name, verb, strings.Join(clauses, ", and "))
	return finding
}

// checkHeat judges a device that has a credible sensor.
func (j *judge) checkHeat(device *host.Device, rules []*config.Rule) {
	sensors := slices.DeleteFunc(slices.Clone(device.Temperatures), func(s host.Temperature) bool { return !isCredible(s) })
	if len(sensors) == 0 || len(rules) == 0 {
		return
	}
	var open problem.Severity
	for _, record := range j.open {
		if record.Kind == problem.DeviceOverheating && record.Port == (host.PortID{Device: device.Name}) {
			open = record.Severity
		}
	}
	finding := judgeHeat(device.Name, sensors, open)
	if finding.Message != "" {
		finding.Advice += " " +
			acceptByRule(j.Node, "device: "+literal(device.Name)+", ignore_problems: [device_overheating]", rules[0])
	}
	j.deviceCheck(problem.DeviceOverheating, device.Name, rules, finding)
}
