package snapshot

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// The values of the anonymize tag. A string without the tag is treated as a name and replaced, so that
// a new field reveals nothing by default.
const (
	// keepTag marks a string that is kept, such as a device's name. Only addresses embedded in it are replaced.
	keepTag = "keep"
	// wordsTag marks the exporter's own sentences. Names that appear elsewhere in the context are replaced in them.
	wordsTag = "words"
	// dropTag marks text that may hold anything.
	dropTag = "drop"
)

// contextAnonymizer reaches every field by reflection, so that none can be forgotten.
type contextAnonymizer struct {
	anonymizer
	standIns map[string]string
	// names matches the keys of standIns.
	names *regexp.Regexp
}

func (a anonymizer) context(original *Context, node string) (*Context, error) {
	data, err := original.encode()
	if err != nil {
		return nil, err
	}
	saved, err := decodeContext(data) // A copy: the original is shared.
	if err != nil {
		return nil, err
	}
	c := &contextAnonymizer{anonymizer: a, standIns: map[string]string{node: anonymousHost}}
	c.assignStandIns(saved)
	walk(reflect.ValueOf(saved), "", c.replace)
	return saved, nil
}

// assignStandIns keeps GUIDs in their order, by which cables and subnets are named.
func (c *contextAnonymizer) assignStandIns(saved *Context) {
	var guids []uint64
	var mentioned []string
	walk(reflect.ValueOf(saved), "", func(value reflect.Value, tag string) {
		switch typed := value.Addr().Interface().(type) {
		case *link.GUID:
			guids = append(guids, uint64(*typed))
		case *string:
			if tag == wordsTag {
				mentioned = append(mentioned, *typed)
			} else if tag == "" && *typed != "" && c.standIns[*typed] == "" {
				c.standIns[*typed] = fmt.Sprint("name-", len(c.standIns))
			}
		}
	})
	slices.Sort(guids)
	for _, guid := range guids {
		c.guid(guid)
	}
	c.matchNames(strings.Join(mentioned, "\n"))
}

// matchNames prepares to find names in these sentences, also as the patterns
// that advice makes of them. The longest comes first, since one may begin another.
func (c *contextAnonymizer) matchNames(sentences string) {
	for name, standIn := range maps.Clone(c.standIns) {
		if quoted := strings.ReplaceAll(regexp.QuoteMeta(name), "'", "''"); c.standIns[quoted] == "" {
			c.standIns[quoted] = standIn
		}
	}
	patterns := []string{`$^`}
	for _, name := range slices.SortedFunc(maps.Keys(c.standIns), func(a, b string) int { return len(b) - len(a) }) {
		if name != "" && strings.Contains(sentences, name) {
			patterns = append(patterns, edge(name[:1])+regexp.QuoteMeta(name)+edge(name[len(name)-1:]))
		}
	}
	c.names = regexp.MustCompile(strings.Join(patterns, "|"))
}

var (
	wordCharacter = regexp.MustCompile(`\w`)
	// writtenSerial matches a cable's serial number in a message. The running exporter's messages may hold
	// one that the snapshot did not read.
	writtenSerial = regexp.MustCompile(`serial [^,;]+`)
	writtenGUID   = regexp.MustCompile(`0x[0-9a-f]{16}`)
)

// edge keeps a short name from matching inside a word.
func edge(character string) string {
	if wordCharacter.MatchString(character) {
		return `\b`
	}
	return ""
}

func (c *contextAnonymizer) replace(value reflect.Value, tag string) {
	switch typed := value.Addr().Interface().(type) {
	case *link.GUID:
		*typed = link.GUID(c.guid(uint64(*typed)))
	case *pattern.Pattern:
		// Only hexadecimal digits change, so the pattern still parses.
		_ = typed.UnmarshalText([]byte(c.inNames(typed.String())))
	case *string:
		*typed = c.text(*typed, tag)
	}
}

func (c *contextAnonymizer) text(text, tag string) string {
	switch {
	case text == "":
		return ""
	case tag == dropTag:
		return "(removed)"
	case tag == wordsTag:
		text = writtenSerial.ReplaceAllString(text, "serial (removed)")
		text = c.names.ReplaceAllStringFunc(text, func(name string) string { return c.standIns[name] })
	case tag != keepTag:
		return c.standIns[text]
	}
	return c.inNames(writtenGUID.ReplaceAllStringFunc(text, func(written string) string {
		guid, _ := link.ParseGUID(written)
		return link.GUID(c.guid(uint64(guid))).String()
	}))
}

// walk visits every value that JSON saves, with the anonymize tag of its field.
func walk(value reflect.Value, tag string, visit func(reflect.Value, string)) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			walk(value.Elem(), tag, visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range value.Len() {
			walk(value.Index(i), tag, visit)
		}
	case reflect.Struct:
		visit(value, tag)
		for field, inner := range value.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				walk(inner, field.Tag.Get("anonymize"), visit)
			}
		}
	case reflect.Map, reflect.Interface:
		panic("a snapshot's context cannot hold a " + value.Type().String() + ", which anonymizing does not reach")
	default:
		visit(value, tag)
	}
}
