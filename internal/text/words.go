package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Counted reads like "1 host", "3 hosts" or "2 switches".
func Counted(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// Join leaves out the parts that are empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// List reads like "a, b and c". With more than limit names it counts the rest: "a, b and 3 more".
func List(names []string, limit int) string {
	if more := len(names) - limit; more > 0 {
		names = append(names[:limit:limit], strconv.Itoa(more)+" more")
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// CountedAs is Counted for words whose plural is not made with an s.
func CountedAs(count int, one, several string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprint(count, " ", several)
}
