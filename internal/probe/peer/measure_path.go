package peer

import (
	"cmp"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// MeasurePath measures a path's latency and then its bandwidth, with one call of measure for each, and returns
// them as one measurement. If the bandwidth probe fails, it returns the latency together with the error.
func MeasurePath(measure func(probe.Kind) (Measurement, error)) (Measurement, error) {
	path, err := measure(probe.Latency)
	if err != nil {
		return path, err
	}
	bandwidth, err := measure(probe.Bandwidth)
	path.End = cmp.Or(bandwidth.End, path.End)
	path.Ceiling = cmp.Or(bandwidth.Ceiling, path.Ceiling)
	if err != nil {
		return path, err
	}
	path.Result.Write.BytesPerSecond = bandwidth.Result.Write.BytesPerSecond
	path.Result.Read.BytesPerSecond = bandwidth.Result.Read.BytesPerSecond
	return path, nil
}
