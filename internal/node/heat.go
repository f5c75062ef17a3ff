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

// sensed is a function that answers, and whose heat the config does not ignore.
type sensed struct {
	*host.Device
	rule *config.Rule
	// matters is true if jobs use it, and its problems can be critical.
	matters bool
	// borrowsModule is true if its cable is judged at another function.
	borrowsModule bool
}

func (j *judge) sensedFunctions() (functions []sensed) {
	for i := range j.Ports {
		port := &j.Ports[i]
		if port.Port == nil || port.Device.VirtualFunction || j.Host.IsPlane(port.Device) ||
			port.rule.Ignores(problem.DeviceOverheating) {
			continue
		}
		if len(functions) == 0 || functions[len(functions)-1].Device != port.Device {
			functions = append(functions, sensed{Device: port.Device, rule: port.rule, borrowsModule: true})
		}
		function := &functions[len(functions)-1]
		function.matters = function.matters || port.CarriesJobs() && !port.Spare && port.rule.Severity != problem.Warning
		function.borrowsModule = function.borrowsModule && port.Role == host.RoleShared
	}
	return functions
}

func onOneChip(a, b *host.Device) bool { return a == b || onOneCard(a, b) }

// chipsSpeaker returns the one function of a card that answers for its chip, which all of them show.
func chipsSpeaker(device *host.Device, functions []sensed) (speaker *sensed) {
	for i := range functions {
		other := &functions[i]
		if onOneChip(device, other.Device) && (speaker == nil || other.matters && !speaker.matters) {
			speaker = other
		}
	}
	return speaker
}

// answersFor lists the credible sensors that are judged at this function.
func (f *sensed) answersFor(functions []sensed) (sensors []host.Temperature) {
	speaksForChip := chipsSpeaker(f.Device, functions) == f
	for i := range functions {
		other := &functions[i]
		for _, sensor := range other.Temperatures {
			isItsModule := sensor.Module && other == f && !f.borrowsModule
			isItsChip := !sensor.Module && speaksForChip && onOneChip(f.Device, other.Device)
			if isCredible(sensor) && (isItsModule || isItsChip) {
				sensors = append(sensors, sensor)
			}
		}
	}
	return sensors
}

// openHeat returns a device's problem so far, or the zero Problem.
func (j *judge) openHeat(device string) problem.Problem {
	for _, record := range j.open {
		if record.Kind == problem.DeviceOverheating && record.Port == (host.PortID{Device: device}) {
			return record.Problem
		}
	}
	return problem.Problem{}
}

// checkHeat judges each chip and each module once, after the ports.
func (j *judge) checkHeat() {
	functions := j.sensedFunctions()
	for i := range functions {
		function := &functions[i]
		at := host.PortID{Device: function.Name}
		open := j.openHeat(function.Name)
		sensors := function.answersFor(functions)
		finding := judgeHeat(function.Name, sensors, open.Severity)
		// Its own sensors count too, so that a function that no longer speaks for the chip can clear.
		readable := slices.Concat(sensors, function.Temperatures)
		// A chip that goes off its scale, or whose sensor stops answering, has not cooled. A boot starts afresh.
		chipIsUnread := strings.Contains(open.Message, "its chip is at") && !slices.ContainsFunc(readable,
			func(sensor host.Temperature) bool { return !sensor.Module && isCredible(sensor) })
		switch {
		case chipIsUnread && finding.Severity != problem.Critical && !j.Booting:
			j.hold(at, problem.DeviceOverheating)
		case finding.Message != "":
			finding.Advice += " " +
				acceptByRule(j.Node, "device: "+literal(function.Name)+", ignore_problems: [device_overheating]", function.rule)
			j.check(problem.DeviceOverheating, at, finding)
		case slices.ContainsFunc(readable, isCredible):
			j.check(problem.DeviceOverheating, at, finding)
		}
	}
}

// moduleOverheats reports whether checkHeat finds a port's module hot.
func (j *judge) moduleOverheats(c *portCase) bool {
	return !c.rule.Ignores(problem.DeviceOverheating) &&
		slices.ContainsFunc(c.Device.Temperatures, func(sensor host.Temperature) bool {
			return sensor.Module && isCredible(sensor) && heatOf(sensor, j.openHeat(c.Device.Name).Severity) != ""
		})
}
