package host

// Counter is one counter file, or one ethtool statistic.
type Counter struct {
	Name  string `json:"name" anonymize:"keep"`
	Value uint64 `json:"value"`
	// Saturated is true while the counter is stuck at its maximum.
	Saturated bool `json:"saturated,omitempty"`
}

// Find returns the value of the named counter.
func Find(counters []Counter, name string) Reading[uint64] {
	for _, counter := range counters {
		if counter.Name == name {
			return Read(counter.Value)
		}
	}
	return Reading[uint64]{}
}

// findAny returns the value of the first of the named counters that there is.
func findAny(counters []Counter, names []string) Reading[uint64] {
	for _, name := range names {
		if count := Find(counters, name); count.OK {
			return count
		}
	}
	return Reading[uint64]{}
}
