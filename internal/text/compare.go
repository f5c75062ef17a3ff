package text

import (
	"cmp"
	"strings"
)

// Compare sorts as people count: mlx5_2 before mlx5_10, and r9n1 before r10n1.
// It is 0 only for equal strings.
func Compare(a, b string) int {
	if a == b {
		return 0
	}
	for restA, restB := a, b; restA != "" || restB != ""; {
		var partA, partB string
		partA, restA = cutPart(restA)
		partB, restB = cutPart(restB)
		order := strings.Compare(partA, partB)
		if order != 0 && startsWithDigit(partA) && startsWithDigit(partB) {
			partA = strings.TrimLeft(partA, "0")
			partB = strings.TrimLeft(partB, "0")
			order = cmp.Or(cmp.Compare(len(partA), len(partB)), strings.Compare(partA, partB))
		}
		if order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

// cutPart takes a number, or else one byte, off the front.
func cutPart(text string) (part, rest string) {
	end := min(1, len(text))
	for startsWithDigit(text) && startsWithDigit(text[end:]) {
		end++
	}
	return text[:end], text[end:]
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
