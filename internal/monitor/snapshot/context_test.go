package snapshot_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// fill gives every field a value: each plain string one that says which tag its field has.
func fill(value reflect.Value, tag string) {
	switch typed := value.Addr().Interface().(type) {
	case *string:
		*typed = map[string]string{
			"": "secret-name", "keep": "enx0c42a1b2c3d4", "words": "secret-name at 0x0c42a10300b2c3d4, or 'secret\\.host'", "drop": "secret",
		}[tag]
	case *link.GUID:
		*typed = 0x0c42a10300b2c3d4
	case *pattern.Pattern:
		_ = typed.UnmarshalText([]byte("enx0c42a1b2c3d4"))
	case *int:
		*typed = 1
	case *graph.Subnet:
		fillFields(value)
		node := typed.Nodes[0]
		node.Ports[0].Node, typed.Managers[0].Port = node, &node.Ports[0]
	default:
		fillFields(value, tag)
	}
}

func fillFields(value reflect.Value, tag ...string) {
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), tag[0])
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), tag[0])
	case reflect.Array:
		for i := range value.Len() {
			fill(value.Index(i), tag[0])
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fill(inner, field.Tag.Get("anonymize"))
			}
		}
	default:
	}
}

func fullSnapshot(t *testing.T, anonymize bool) string {
	saved := &snapshot.Context{}
	fill(reflect.ValueOf(saved).Elem(), "")
	return take(t, fixture(t, "no-rdma"), snapshot.Options{
		Node: "secret.host", Anonymize: anonymize, Context: func(*host.Host) *snapshot.Context { return saved },
	})
}

// A source that is added later is covered too, since this fills whatever a context has.
func TestAnonymizingReachesEveryFieldOfTheContext(t *testing.T) {
	identifying := regexp.MustCompile(`.{0,40}(secret|0c42).{0,40}`)
	if plain := fullSnapshot(t, false); strings.Count(plain, "secret") < 20 {
		t.Fatalf("too little is filled:\n%s", plain)
	}
	anonymous := fullSnapshot(t, true)
	if left := identifying.FindAllString(anonymous, -1); left != nil {
		t.Errorf("left: %q", left)
	}
	if _, err := snapshot.ReadContext(parse(t, anonymous)); err != nil {
		t.Error(err)
	}
}

// A context is refused or judged, whatever is cut from it.
func TestASpoiltContextNeverCrashesTheJudge(t *testing.T) {
	whole, err := tree.ReadText(parse(t, fullSnapshot(t, false)), tree.ContextFile)
	harness.Must(t, err)
	values := regexp.MustCompile(`[:\[]([\[{"\d])`).FindAllStringSubmatchIndex(whole, -1)
	property.Check(t, func(r *rapid.T) {
		start := rapid.SampledFrom(values).Draw(r, "value")[2]
		decoder := json.NewDecoder(strings.NewReader(whole[start:]))
		var old json.RawMessage
		if decoder.Decode(&old) != nil {
			return
		}
		spoilt := whole[:start] + rapid.SampledFrom([]string{"null", "[]", "[null]", "{}", "-1", `""`}).Draw(r, "instead") + whole[start+len(old):]
		saved, err := snapshot.ReadContext(parse(t, "-- "+tree.ContextFile+" --\n"+spoilt))
		if err != nil {
			return
		}
		evidence := &node.Evidence{Node: saved.History.Node, Host: &host.Host{}, Allows: all, Rules: saved.Rules, Bystander: true, Gathered: saved.Sources.Gathered}
		if swept := saved.Sources.Sweep; swept != nil && len(swept.Subnets) > 0 {
			saved.History.Fabric.Assess(swept, saved.Time)
		}
		if verdict, _ := saved.History.Assess(evidence); verdict.Level == "" {
			r.Fatalf("no verdict on %s", spoilt)
		}
	})
}
