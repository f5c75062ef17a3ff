package pattern

import (
	"regexp/syntax"
)

// shorten cuts the counts of repeats to what a name of this length can tell apart, and reports whether it cut any.
func shorten(re *syntax.Regexp, length int) (cut bool) {
	for _, sub := range re.Sub {
		cut = shorten(sub, length) || cut
	}
	if limit := length + 1; re.Op == syntax.OpRepeat && max(re.Min, re.Max) > limit {
		re.Min = min(re.Min, limit)
		re.Max = min(re.Max, limit)
		cut = true
	}
	return cut
}

// size estimates the instructions that an expression compiles to, and gives the length of its shortest match.
func size(re *syntax.Regexp) (instructions, shortest int) {
	for i, sub := range re.Sub {
		subInstructions, subShortest := size(sub)
		instructions += subInstructions
		if re.Op == syntax.OpAlternate && i > 0 {
			shortest = min(shortest, subShortest)
		} else {
			shortest += subShortest
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, 1
	case syntax.OpRepeat:
		return instructions*max(re.Min, re.Max, 1) + max(re.Max-re.Min, 1), shortest * re.Min
	case syntax.OpStar, syntax.OpQuest:
		shortest = 0
	case syntax.OpCapture, syntax.OpAlternate:
		instructions += len(re.Sub)
	default:
	}
	return instructions + 1, shortest
}

// classRanges counts the runes that an expression's classes hold: "\pL" has over a thousand.
func classRanges(re *syntax.Regexp) int {
	count := len(re.Rune)
	for _, sub := range re.Sub {
		count += classRanges(sub)
	}
	return count
}
