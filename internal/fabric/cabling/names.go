package cabling

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// railName is a device's name, with the port where that is not the first.
func railName(device string, port int) string {
	if port > 1 {
		return device + ":" + strconv.Itoa(port)
	}
	return device
}

// nameFamily is the same for gpu001 and gpu117, and another for storage1.
func nameFamily(host string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, host)
}

// handleOf is the GUID of a node that is labelled with one. It is shorter to type, and outlasts the node's name.
func handleOf(label string) string {
	if _, id := link.CutID(label); strings.HasPrefix(id, "0x") {
		return id
	}
	return label
}

// forgetCommand is the command that accepts a problem, with its arguments quoted for a shell.
func forgetCommand(words ...string) string {
	command := "`ib_exporter forget --cabling"
	for _, word := range words {
		word = handleOf(word)
		if strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:", r)
		}) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		command += " " + word
	}
	return command + "` where the sweep runs"
}
