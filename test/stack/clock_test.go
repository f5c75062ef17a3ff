//go:build stack

package stack

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var speedup = flag.Int("speedup", 30, "divide every duration of the rules and of the Alertmanager config by this; 1 runs them as shipped")

// scaled is how long a duration of the shipped files lasts in a test.
func scaled(d time.Duration) time.Duration {
	return (d / time.Duration(*speedup)).Truncate(time.Millisecond)
}

// patience bounds a wait for something that should take d, on a loaded machine.
func patience(d time.Duration) time.Duration { return scaled(d) + time.Minute }

// confirmFlag makes an exporter's incidents open and close as much sooner as the rules run.
func confirmFlag() string { return fmt.Sprint("--health.confirm=", scaled(incident.DefaultConfirm)) }

var (
	durationPattern = regexp.MustCompile(`(for: |interval: |group_wait: |offset |\[|:)(\d+[smhd])\b`)
	secondsPattern  = regexp.MustCompile(`time\(\) - (\d+)`)
)

// speedUp scales the durations in a rule file or an Alertmanager config, and changes nothing else.
func speedUp(t *testing.T, content string) string {
	t.Helper()
	content = durationPattern.ReplaceAllStringFunc(content, func(match string) string {
		parts := durationPattern.FindStringSubmatch(match)
		duration, err := model.ParseDuration(parts[2])
		harness.Must(t, err)
		return parts[1] + model.Duration(scaled(time.Duration(duration))).String()
	})
	return secondsPattern.ReplaceAllStringFunc(content, func(match string) string {
		seconds, err := strconv.Atoi(secondsPattern.FindStringSubmatch(match)[1])
		harness.Must(t, err)
		return fmt.Sprint("time() - ", scaled(time.Duration(seconds)*time.Second).Seconds())
	})
}
