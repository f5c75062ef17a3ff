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

// hwmonReader reads an adapter's temperatures once a minute: each is a firmware
// command, and a module's goes on over I2C.
type hwmonReader struct {
	// channels is by the path of a channel's files, up to their suffix. It holds what does not change.
	channels     map[string]host.Temperature
	temperatures []host.Temperature
	read         time.Time
}

// firstModuleSensor is where mlx5 starts to number modules, when the firmware gives no label.
const firstModuleSensor = 64

func (r *hwmonReader) current(files *directory, now time.Time) []host.Temperature {
	if now.Sub(r.read) < slowInterval {
		return r.temperatures
	}
	known, root := r.channels, files.path+"/device/hwmon/"
	*r = hwmonReader{channels: map[string]host.Temperature{}, read: now}
	for _, hwmon := range files.list(root) {
		for _, file := range files.list(root + hwmon) {
			name, isInput := strings.CutSuffix(file, "_input")
			if !isInput || !strings.HasPrefix(name, "temp") {
				continue
			}
			stem := root + hwmon + "/" + name
			channel, described := known[stem]
			if !described {
				channel = describeChannel(files, stem, name)
			}
			r.channels[stem] = channel
			reading := millidegrees(files.once(stem + "_input"))
			repeated := slices.ContainsFunc(r.temperatures, func(t host.Temperature) bool { return t.Sensor == channel.Sensor })
			if channel.Celsius = reading.Value; reading.OK && !repeated && (reading.Value != 0 || !channel.Module) { // An empty port reads 0.
				r.temperatures = append(r.temperatures, channel)
			}
		}
	}
	return r.temperatures
}

func describeChannel(files *directory, stem, name string) host.Temperature {
	label := text.Printable(cmp.Or(files.once(stem+"_label"), name))
	number, _ := strconv.Atoi(strings.TrimPrefix(label, "sensor"))
	critical := millidegrees(files.once(stem + "_crit"))
	critical.OK = critical.Value > 0
	return host.Temperature{Sensor: label, Module: number >= firstModuleSensor || strings.Contains(strings.ToLower(label), "module"), Critical: critical}
}

func millidegrees(digits string) host.Reading[float64] {
	value, err := strconv.ParseInt(digits, 10, 32)
	return host.Reading[float64]{Value: float64(value) / 1000, OK: err == nil}
}
