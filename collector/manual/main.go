// Command manual rewrites the tables in docs/metrics.md from the collectors' own.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/ib-exporter/ib_exporter/collector"
)

//go:generate go run .

const (
	page = "../../docs/metrics.md"
	// marker ends the part of the page that is written by hand.
	marker = "<!-- The rest is generated from the tables in collector/: run make generate. -->\n"
)

func main() {
	current, err := os.ReadFile(page)
	if err == nil {
		err = os.WriteFile(page, render(current), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func render(current []byte) []byte {
	introduction, _, _ := bytes.Cut(current, []byte(marker))
	text := append(bytes.Clone(introduction), marker...)
	helps := map[string]string{}
	for _, table := range collector.Tables() {
		text = fmt.Appendf(text, "\n## %s\n\n| Metric | Labels | Meaning |\n|---|---|---|\n", table.Title)
		for _, metric := range table.Metrics {
			helps[metric.Name] = metric.Help
			meaning := strings.ReplaceAll(metric.Help, "|", `\|`)
			ofHost := strings.Replace(metric.Name, "ib_fabric_", "ib_", 1)
			repeatsHost := ofHost != metric.Name && helps[ofHost] == metric.Help
			if repeatsHost {
				meaning = "As `" + ofHost + "`."
			}
			text = fmt.Appendf(text, "| `%s` | %s | %s |\n", metric.Name, strings.Join(metric.Labels, ", "), meaning)
		}
	}
	return text
}
