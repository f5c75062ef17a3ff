// Command generate writes the capacity rules to the file it is given.
package main

import (
	"fmt"
	"os"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
)

//go:generate go run . ../../../alerts/capacity.yml

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generate FILE")
		os.Exit(2)
	}
	if err := os.WriteFile(os.Args[1], []byte(capacity.RuleFile()), 0o644); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
