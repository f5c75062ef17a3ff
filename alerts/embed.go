// Package alerts gives Go code the shipped rule files that it needs.
package alerts

import _ "embed" // For go:embed.

//go:embed capacity.yml
var capacity string

// Capacity is the content of capacity.yml.
func Capacity() string { return capacity }
