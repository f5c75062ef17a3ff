// Package property runs property tests with a fixed seed, so that they never flake.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		return seed.Value.Set("1")
	}
	return nil
})

// Check is rapid.Check. Set RAPID_SEED or -rapid.seed to explore other inputs.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
