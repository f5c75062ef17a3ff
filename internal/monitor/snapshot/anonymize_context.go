package snapshot

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	// nameLengths are the lengths of the keys of standIns, the longest first.
	nameLengths []int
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
	walk(reflect.ValueOf(saved), "", func(value reflect.Value, tag string) {
		switch typed := value.Addr().Interface().(type) {
		case *link.GUID:
			guids = append(guids, uint64(*typed))
		case *string:
			if tag == "" && *typed != "" && c.standIns[*typed] == "" {
				c.standIns[*typed] = fmt.Sprint("name-", len(c.standIns))
			}
		}
	})
	slices.Sort(guids)
	for _, guid := range guids {
		c.guid(guid)
	}
	c.indexNames()
}

// indexNames prepares to find names in sentences, also in brief and as the patterns that advice makes of them.
func (c *contextAnonymizer) indexNames() {
	for name, standIn := range maps.Clone(c.standIns) {
		quoted := strings.ReplaceAll(regexp.QuoteMeta(name), "'", "''")
		for _, form := range [...]string{quoted, link.Brief(name)} {
			if form != "" && c.standIns[form] == "" {
				c.standIns[form] = standIn
			}
		}
	}
	for name := range c.standIns {
		c.nameLengths = append(c.nameLengths, len(name))
	}
	slices.Sort(c.nameLengths)
	c.nameLengths = slices.Compact(c.nameLengths)
	slices.Reverse(c.nameLengths)
}

// inSentence replaces the known names in a sentence. Its cost does not grow with their number.
func (c *contextAnonymizer) inSentence(sentence string) string {
	var replaced strings.Builder
	for at := 0; at < len(sentence); {
		if name := c.nameAt(sentence, at); name != "" {
			replaced.WriteString(c.standIns[name])
			at += len(name)
		} else {
			replaced.WriteByte(sentence[at])
			at++
		}
	}
	return replaced.String()
}

// nameAt returns the longest name that starts at an offset, or nothing. A name never matches part of a word.
func (c *contextAnonymizer) nameAt(sentence string, start int) string {
	if splitsWord(sentence, start) {
		return ""
	}
	for _, length := range c.nameLengths {
		end := start + length
		if end <= len(sentence) && !splitsWord(sentence, end) && c.standIns[sentence[start:end]] != "" {
			return sentence[start:end]
		}
	}
	return ""
}

func splitsWord(sentence string, at int) bool {
	return at > 0 && at < len(sentence) && isWordByte(sentence[at-1]) && isWordByte(sentence[at])
}

func isWordByte(b byte) bool {
	return b < utf8.RuneSelf && (b == '_' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

var (
	// writtenSerial matches a cable's serial number in a message. The running exporter's messages may hold
	// one that the snapshot did not read.
	writtenSerial = regexp.MustCompile(`serial [^,;]+`)
	// writtenSharers matches the nodes that share a module. They are from a topology file, which a snapshot does not read.
	writtenSharers = regexp.MustCompile(`takes down the link to .*\. Drain that node`)
	writtenGUID    = regexp.MustCompile(`0x[0-9a-f]{16}`)
)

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
		text = writtenSharers.ReplaceAllString(text, "takes down the link to (removed). Drain that node")
		text = c.inSentence(text)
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
