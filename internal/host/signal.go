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
}
