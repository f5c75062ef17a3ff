//go:build stack

package stack

import (
	"path/filepath"
	"testing"
)

func TestRuleFilesAreClean(t *testing.T) {
	promtool(t, append([]string{"check", "rules", "--lint-fatal"}, shipped(t, "alerts/*.yml")...)...)
}

func TestRulesPassTheirUnitTests(t *testing.T) {
	for _, file := range shipped(t, "alerts/tests/*.yml") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			promtool(t, "test", "rules", file)
		})
	}
}
