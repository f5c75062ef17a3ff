package stats

import (
	"slices"
)

// Median is the higher of two middle values, and 0 for none. It sorts its argument.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// LowerMedian sorts its argument. Of two values it gives the smaller, so that the larger can stand out.
func LowerMedian(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
