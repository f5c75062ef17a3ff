//go:build stack

package stack

import (
	"flag"
	"testing"
)

// The tests mostly wait for rules to fire, so more of them than there are cores can run at once.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}
