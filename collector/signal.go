package collector

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

var (
	temperature = phyTable.gauge("ib_temperature_celsius",
		"Temperature from the adapter's hwmon device, of the chip or of a module.", "device", "sensor", "part")
	temperatureLimit = phyTable.gauge("ib_temperature_limit_celsius",
		"The temperature that the driver calls critical.", "device", "sensor", "part")

	signalStatistics = mlx5SignalStatistics()
)

// mlx5SignalStatistics are the ethtool statistics that come from the same register as a phy.Reading's counts.
func mlx5SignalStatistics() map[string]phy.Count {
	table := map[string]phy.Count{
		"rx_bits_phy":           {Counter: phy.ReceivedBits},
		"rx_corrected_bits_phy": {Counter: phy.CorrectedBits},
		"rx_pcs_symbol_err_phy": {Counter: phy.SymbolErrors},
	}
	for lane := range 8 {
		table["rx_err_lane_"+strconv.Itoa(lane)+"_phy"] = phy.Count{Counter: phy.RawErrors, Of: strconv.Itoa(lane)}
	}
	return table
}

func sameCounter(a phy.Count) func(phy.Count) bool {
	return func(b phy.Count) bool { return a.Counter == b.Counter && a.Of == b.Of }
}

// countsOf keeps the first count of each kind, because the kernel may report corrected bits twice.
func countsOf(signal host.Signal) (counts []phy.Count) {
	for _, counter := range signal.Counters {
		count, listed := signalStatistics[counter.Name]
		if name, of, _ := strings.Cut(counter.Name, ":"); !listed {
			count = phy.Count{Counter: phy.Counter(name), Of: of}
			listed = slices.Contains([]phy.Counter{
				phy.CorrectedBits, phy.CorrectedBlocks, phy.UncorrectableBlocks, phy.Codewords,
			}, count.Counter)
		}
		count.Value = counter.Value
		if listed && !slices.ContainsFunc(counts, sameCounter(count)) {
			counts = append(counts, count)
		}
	}
	return counts
}

func collectSignal(port *host.Port, out *Samples) {
	for _, signal := range port.Netdev.Signal {
		hostPHY.collectCounts(countsOf(signal), out, port.ID.Device, portLabel(port.ID), signal.Member)
		for _, counter := range signal.Counters {
			// IPoIB has all of Ethernet's statistics, and only these mean something there.
			series := statistics[counter.Name]
			meaningful := slices.Contains([]*Metric{fecCorrected, fecUncorrected, moduleEvents}, series.metric)
			if port.Layer == link.InfiniBand && meaningful {
				out.addPort(series.metric, float64(counter.Value), port.ID, series.labels...)
			}
		}
	}
}

// withoutSignal leaves out the counts that collectSignal serves. If a counter came now from one
// reading and now from an older one, it would run backwards.
func withoutSignal(h *host.Host, id host.PortID, member string, counts []phy.Count) []phy.Count {
	for _, port := range h.Ports() {
		for _, signal := range port.Netdev.Signal {
			if port.ID == id && signal.Member == member {
				served := countsOf(signal)
				return slices.DeleteFunc(slices.Clone(counts), func(count phy.Count) bool {
					return slices.ContainsFunc(served, sameCounter(count))
				})
			}
		}
	}
	return counts
}

// collectTemperatures serves the temperatures of each PCI function once, even if the function has several devices.
func collectTemperatures(status *monitor.Status, out *Samples) {
	var served []string
	for i := range status.Host.Devices {
		device := &status.Host.Devices[i]
		if len(device.Temperatures) == 0 || slices.Contains(served, device.PCIAddress) {
			continue
		}
		served = append(served, device.PCIAddress)
		for _, reading := range device.Temperatures {
			part := reading.Part()
			out.add(temperature, reading.Celsius, device.Name, reading.Sensor, part)
			if reading.Critical.OK {
				out.add(temperatureLimit, reading.Critical.Value, device.Name, reading.Sensor, part)
			}
		}
	}
}
