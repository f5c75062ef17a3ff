package collector

import (
	"regexp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

var (
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	acronymEnd   = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
	notInNames   = regexp.MustCompile(`[^a-z0-9]+`)
	gaugeNames   = regexp.MustCompile(`^(active_|watermark_|db_fifo_register$)`) // These names are bnxt_re's.
	refusedWords = regexp.MustCompile(`^(s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d|` +
		`counter|gauge|summary|histogram|untyped|` +
		`(pico|nano|micro|milli|centi|deci|deca|hecto|kilo|kibi|mega|mibi|giga|gibi|tera|tebi|peta|pebi)` +
		`(seconds|bytes|bits)|bits|minutes|hours|days|weeks)$`)
)

// snakeCase turns a driver's name for a counter, such as "ip4InOctets" or
// "RNR sent", into part of a metric name. A word that promtool refuses in a
// name, as a unit or a type, is joined to the one before it.
func snakeCase(name string) string {
	name = acronymEnd.ReplaceAllString(wordStart.ReplaceAllString(name, "${1}_$2"), "${1}_$2")
	var words []string
	for _, word := range strings.Fields(notInNames.ReplaceAllString(strings.ToLower(name), " ")) {
		switch {
		case !refusedWords.MatchString(word):
			words = append(words, word)
		case len(words) > 0:
			words[len(words)-1] += word
		default:
			words = append(words, "hw"+word)
		}
	}
	return strings.Join(words, "_")
}

func counterName(stem string) string { return strings.TrimSuffix(stem, "_total") + "_total" }

// hardwareMetric describes a file of hw_counters/. It is nil when no name is left.
func hardwareMetric(file string) *Metric {
	stem := snakeCase(file)
	if stem == "" {
		return nil
	}
	if !gaugeNames.MatchString(stem) {
		return newMetric(counterName("ib_hw_"+stem), "The driver's counter "+stem+".", dto.MetricType_COUNTER,
			perPort())
	}
	for _, suffix := range []string{"total", "count", "sum", "bucket"} { // Reserved for other types.
		if rest, found := strings.CutSuffix(stem, "_"+suffix); found {
			stem = rest + suffix
		}
	}
	return newMetric("ib_hw_"+stem, "The driver's gauge "+stem+".", dto.MetricType_GAUGE, perPort())
}

// unlistedCounter describes a file of counters/ that a later kernel added. It is
// nil for a name that could collide with another file's or another metric's.
func unlistedCounter(file string) *Metric {
	name := "ib_" + file + "_total"
	taken := func(table *Table) bool {
		return slices.ContainsFunc(table.Metrics, func(metric *Metric) bool { return metric.Name == name })
	}
	mayCollide := file != snakeCase(file) || strings.HasPrefix(name, "ib_hw_") || slices.ContainsFunc(Tables(), taken)
	if mayCollide {
		return nil
	}
	return newMetric(name, "The port counter "+file+".", dto.MetricType_COUNTER, perPort())
}
