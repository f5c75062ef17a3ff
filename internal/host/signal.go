package host

// Signal is what an interface counts of its physical layer, by the names of ethtool's statistics and of tree.FECDir.
type Signal struct {
	// Member is empty unless the interface is one of a bond's.
	Member   string
	Counters []Counter
}

// Temperature is one channel of an adapter's hwmon device, in degrees Celsius.
type Temperature struct {
	Sensor string
	// Module is true for a sensor in the cable's module, and false for one on the card.
	Module   bool
	Celsius  float64
	Critical Reading[float64]
	// Warning is the part's own level for a warning, which bnxt_en and ice show.
	Warning Reading[float64]
}

// Part is "chip" or "module".
func (t Temperature) Part() string {
	if t.Module {
		return "module"
	}
	return "chip"
}
