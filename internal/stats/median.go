package stats

import "slices"

// Median takes the higher of two middle values, so that of two bandwidths the lower can stand out.
// It sorts its argument, and is 0 for no values.
func Median(values []float64) float64 { return ranked(values, len(values)/2) }

// LowerMedian is like Median but takes the lower of the two, so that of two waits the longer can stand out.
func LowerMedian(values []float64) float64 { return ranked(values, (len(values)-1)/2) }

func ranked(values []float64, rank int) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[rank]
}
