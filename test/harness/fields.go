package harness

import (
	"cmp"
	"encoding"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// JSONFields lists every field that a type's JSON can have, like "status.ports[].rate.gbps number".
func JSONFields[T any](name string) []string { return jsonFields(name, reflect.TypeFor[T]()) }

func jsonFields(path string, t reflect.Type) (fields []string) {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), kind == reflect.String:
		return []string{path + " string"}
	case kind == reflect.Bool:
		return []string{path + " boolean"}
	case kind == reflect.Pointer:
		return jsonFields(path, t.Elem())
	case kind == reflect.Slice, kind == reflect.Array:
		return jsonFields(path+"[]", t.Elem())
	case kind == reflect.Map:
		return jsonFields(path+".*", t.Elem())
	case kind != reflect.Struct:
		return []string{path + " number"}
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			fields = append(fields, jsonFields(path, field.Type)...)
		case field.IsExported() && name != "-":
			fields = append(fields, jsonFields(path+"."+cmp.Or(name, field.Name), field.Type)...)
		}
	}
	return fields
}

// StillOffered fails for each line of a file that is not among the offers.
func StillOffered(t testing.TB, path string, offers []string) {
	t.Helper()
	released, err := os.ReadFile(path)
	if err != nil || len(released) == 0 {
		t.Fatalf("%s is empty: %v", path, err)
	}
	for line := range strings.Lines(string(released)) {
		if line = strings.TrimSpace(line); !slices.Contains(offers, line) {
			t.Errorf("no longer offered: %s", line)
		}
	}
}
