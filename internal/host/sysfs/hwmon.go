package sysfs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// firstModuleSensor is where mlx5 starts to number modules, when the firmware gives no label.
const firstModuleSensor = 64

// temperatures are read in the background, because each is a firmware command, and a module's also
// needs an I2C transfer.
func (r *deviceReader) temperatures(now time.Time) []host.Temperature {
	if r.hwmon == nil {
		r.hwmon = new(backgroundValue[[]host.Temperature])
	}
	root := r.dir.path + "/device/hwmon/"
	return r.hwmon.get(r.dir.source, now, func(files *source) []host.Temperature { return files.hwmon(root) })
}

func (s *source) hwmon(root string) (temperatures []host.Temperature) {
	for _, device := range s.list(root) {
		for _, file := range s.list(root + device) {
			name, isInput := strings.CutSuffix(file, "_input")
			if !isInput || !strings.HasPrefix(name, "temp") {
				continue
			}
			stem := root + device + "/" + name
			channel := s.describeChannel(stem, name)
			reading := millidegrees(s.once(stem + "_input"))
			repeated := slices.ContainsFunc(temperatures, func(t host.Temperature) bool {
				return t.Sensor == channel.Sensor
			})
			channel.Celsius = reading.Value
			emptyCage := channel.Module && reading.Value == 0
			if reading.OK && !repeated && !emptyCage {
				temperatures = append(temperatures, channel)
			}
		}
	}
	return temperatures
}

func (s *source) describeChannel(stem, name string) host.Temperature {
	label := text.Printable(cmp.Or(s.once(stem+"_label"), name))
	number, _ := strconv.Atoi(strings.TrimPrefix(label, "sensor"))
	critical := millidegrees(s.once(stem + "_crit"))
	critical.OK = critical.Value > 0
	return host.Temperature{
		Sensor:   label,
		Module:   number >= firstModuleSensor || strings.Contains(strings.ToLower(label), "module"),
		Critical: critical,
		Warning:  millidegrees(s.once(stem + "_max")),
	}
}

func millidegrees(digits string) host.Reading[float64] {
	value, err := strconv.ParseInt(digits, 10, 32)
	return host.Reading[float64]{Value: float64(value) / 1000, OK: err == nil}
}
