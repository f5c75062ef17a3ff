package cable

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// How near a module's alarm counts, where the module gives no warning level of its own.
const (
	nearDecibels = 1.0
	NearCelsius  = 5.0
	nearBias     = 0.05
	// stickiness widens the margin of an open problem, so that a value that hovers at it is one problem.
	stickiness = 0.3
	// darkWatts is below any receiver's sensitivity.
	darkWatts = 2e-6
	// maxOpticsClauses keeps a message short when a whole module fails.
	maxOpticsClauses = 4
)

// HasSensors reports whether the module at this end measures anything.
func (e End) HasSensors() bool { return len(e.Module.Sensors) > 0 }

// JudgeOptics finds the sensors that are near their limits. open is true while that is a problem already,
// which widens the margins.
func JudgeOptics(e Evidence, ends []End, open bool) problem.Finding {
	var clauses, causes, advice []string
	for _, end := range ends {
		for _, sensor := range end.Module.Sensors {
			low, high := marginsOf(sensor, open)
			for lane, value := range sensor.Values {
				tooLow := value <= low
				inRange := !tooLow && value < high
				if !sensor.Alarm.Known() || inRange || unused(e, sensor, lane) {
					continue
				}
				cause, figures := opticsWords(end.Name, sensor, lane, tooLow)
				clauses = append(clauses, cause+": "+figures)
				causes = append(causes, cause)
				if remedy := opticsAdvice(end.Name, sensor.Quantity, tooLow); !slices.Contains(advice, remedy) {
					advice = append(advice, remedy)
				}
			}
		}
	}
	if more := len(clauses) - maxOpticsClauses; more > 0 {
		clauses = append(clauses[:maxOpticsClauses], fmt.Sprintf("and %d more", more))
	}
	return problem.Finding{
		Message: strings.Join(clauses, "; "),
		Advice:  strings.Join(advice, " "),
		Causes:  causes[:min(len(causes), maxOpticsClauses)],
	}
}

// marginsOf gives the values at and beyond which a sensor is near its limits.
func marginsOf(sensor phy.Sensor, open bool) (low, high float64) {
	limits := sensor.Alarm
	steps := 1.0
	if warning := sensor.Warning; warning.Known() && warning.Low >= limits.Low && warning.High <= limits.High {
		limits = warning
		steps = 0
	}
	if open {
		steps += stickiness
	}
	switch {
	case sensor.Quantity == phy.Voltage: // The host supplies it, not the cable.
		return math.Inf(-1), math.Inf(1)
	case sensor.Quantity == phy.Temperature:
		return limits.Low, limits.High - steps*NearCelsius
	case sensor.Quantity == phy.Bias:
		return limits.Low * (1 + steps*nearBias), limits.High * (1 - steps*nearBias)
	case sensor.Coarse: // Whole dBm can tell only "at".
		steps = 0.01
	}
	factor := math.Pow(10, steps*nearDecibels/10)
	return limits.Low * factor, limits.High / factor
}

// unused holds for a lane that is off although the link is up: the link runs on
// others, or the module lacks the sensor. Only InfiniBand says how many lanes are in use.
func unused(e Evidence, sensor phy.Sensor, lane int) bool {
	off := func(value float64) bool { return value < darkWatts } // So is a bias of 0.
	if !sensor.Quantity.PerLane() {
		return false
	}
	anyLit := slices.ContainsFunc(sensor.Values, func(value float64) bool { return !off(value) })
	if e.Layer != link.InfiniBand || !anyLit {
		return off(sensor.Values[lane])
	}
	if expected, degraded := e.Degraded(); degraded && !e.maybeHalfRateCard() {
		return lane >= cmp.Or(expected.Rate.Lanes, len(sensor.Values))
	}
	return lane >= cmp.Or(e.Rate.Lanes, len(sensor.Values))
}

// opticsWords returns a cause like "low receive power on lane 2 at mlx5_0 port 1",
// and figures like "-9.4 dBm, near the module's alarm of -10.0 dBm".
func opticsWords(end string, sensor phy.Sensor, lane int, tooLow bool) (cause, figures string) {
	value := sensor.Values[lane]
	side := "high"
	limit := sensor.Alarm.High
	if tooLow {
		side = "low"
		limit = sensor.Alarm.Low
	}
	relation := "near"
	if tooLow && value <= limit || !tooLow && value >= limit {
		relation = "at or past"
	}
	subject := string(sensor.Quantity)
	if sensor.Quantity.PerLane() {
		subject += fmt.Sprint(" on lane ", lane)
	}
	return fmt.Sprintf("%s %s at %s", side, subject, end),
		fmt.Sprintf("%s, %s the module's alarm of %s", inUnit(sensor.Quantity, value), relation,
			inUnit(sensor.Quantity, limit))
}

func inUnit(quantity phy.Quantity, value float64) string {
	const darkestDBm = -40
	switch quantity {
	case phy.Temperature:
		return fmt.Sprintf("%.1f °C", value)
	case phy.Bias:
		return fmt.Sprintf("%.1f mA", value*1000)
	default:
		return fmt.Sprintf("%.1f dBm", max(10*math.Log10(value*1000), darkestDBm))
	}
}

func opticsAdvice(end string, quantity phy.Quantity, tooLow bool) string {
	switch {
	case quantity == phy.Temperature:
		return fmt.Sprintf("Check the airflow at %s; if the modules beside it are cooler, replace it.", end)
	case quantity == phy.ReceivePower && tooLow:
		return "Light is lost on its way here. Clean the connectors at both ends and look for a tight bend; " +
			"if the other end's transmit power is low, replace that module."
	case quantity == phy.ReceivePower:
		return "The other end sends more light than this module is made for. Check that both are of one kind."
	}
	return fmt.Sprintf("The laser at %s is out of its range. Replace that module, "+
		"or the cable if it does not come off.", end)
}
