package peer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// version1 is one of each message as version 1 of the API has them. These must
// decode for ever, so add to the list and never edit it.
var version1 = []string{
	`{"hello":{"node":"gpu1"},"from":{"id":{"device":"mlx5_0","port":1},"rail":"a","link_layer":"InfiniBand","rate":{"gbps":400,"lanes":4,"speed":"NDR"},"ceiling":50000000000,"wire":50000000000},"transport":"rdma","spec":{"kind":"bandwidth","duration_ns":100000000,"message_size":1048576}}`,
	`{"hello":{"node":"gpu2"},"accept":{"end":{"id":{"device":"mlx5_0","port":1}},"spec":{"kind":"latency","duration_ns":100000000,"message_size":4096}}}`,
	`{"handshake":{"site":{"ethernet":true,"roce_v2":true,"lid":3,"global":true,"gids":["::ffff:192.0.2.1"],"pkey":65535,"mtu":4096,"reads":16,"service_level":3,"traffic_class":106},"queues":[{"qpn":17,"psn":5}],"window":{"address":"18446744073709551615","rkey":9}}}`,
	`{"done":{"packets":70}}`,
	`{"ended":{"reason":"overlapped","message":"other traffic"}}`,
	`{"outcome":{"result":{"write":{"bytes_per_second":1.5},"read":{"median_ns":2000,"p99_ns":3000},"packets":70}}}`,
}

func TestWireFormatIsKept(t *testing.T) {
	for i, wire := range version1 {
		var decoded message = new(frame)
		if i == 0 {
			decoded = new(proposal)
		}
		must(t, decode([]byte(wire), decoded))
		if encoded, err := json.Marshal(decoded); err != nil || string(encoded) != wire {
			t.Errorf("%s\nbecame\n%s, %v", wire, encoded, err)
		}
	}
}

func TestProposalIsCapped(t *testing.T) {
	var p proposal
	must(t, decode([]byte(`{"spec":{"duration_ns":3600000000000,"message_size":1099511627776}}`), &p))
	if p.Spec.Duration != 5*time.Second || p.Spec.MessageSize != 1<<20 {
		t.Errorf("got %+v", p.Spec)
	}
}

func TestARecordThatCannotBeTrueWeighsLittle(t *testing.T) {
	for record, want := range map[probe.SlowCount]float64{
		{Results: 62, Slow: 0}:      1.0 / 64,
		{Results: 62, Slow: -1}:     0.5,
		{Results: 62, Slow: -5}:     0.5,
		{Results: -2, Slow: -1}:     0.5,
		{Results: 1, Slow: 9}:       0.5,
		{Results: 1 << 30, Slow: 0}: 0.5,
	} {
		standing := fmt.Sprintf(`{"record":{"results":%d,"slow":%d}}`, record.Results, record.Slow)
		wire := fmt.Sprintf(`{"ports":[{"bandwidth":%[1]s,"latency":%[1]s,"burst":%[1]s,"loss":%[1]s,"large_loss":%[1]s}]}`, standing)
		var hello Hello
		must(t, decode([]byte(wire), &hello))
		offer := hello.Ports[0]
		for _, s := range []Standing{offer.Bandwidth, offer.Latency, offer.Burst, offer.Loss, offer.LargeLoss} {
			if got := blame.Noise(s.SlowCount, probe.SlowCount{}); got != want {
				t.Errorf("%+v gave a noise of %g, want %g", record, got, want)
			}
		}
	}
}

// checkDecoding holds for any input: what decodes is within limits and harmless.
func checkDecoding(t rapid.TB, data []byte) {
	var p proposal
	if readMessage(bytes.NewReader(data), &p) == nil {
		if p.Spec != p.Spec.Capped() {
			t.Fatalf("%+v is not capped", p.Spec)
		}
		checkNames(t, reflect.ValueOf(p.Hello), maxName)
		checkNames(t, reflect.ValueOf(p.From), maxName)
	}
	var f frame
	if decode(data, &f) == nil {
		checkNames(t, reflect.ValueOf(f.Hello), maxName)
		checkNames(t, reflect.ValueOf(f.Ended), maxText)
		checkNames(t, reflect.ValueOf(f.Outcome), maxName)
	}
}

func checkNames(t rapid.TB, value reflect.Value, limit int) {
	switch value.Kind() {
	case reflect.Pointer:
		checkNames(t, value.Elem(), limit)
	case reflect.Struct:
		for _, field := range value.Fields() {
			checkNames(t, field, limit)
		}
	case reflect.Slice:
		for _, element := range value.Seq2() {
			checkNames(t, element, limit)
		}
	case reflect.String:
		name := value.String()
		if name != text.Printable(name) || len([]rune(name)) > limit {
			t.Fatalf("%q is not clean", name)
		}
		if reason, isReason := value.Interface().(probe.Reason); isReason && reason != "" && !slices.Contains(probe.Reasons(), reason) {
			t.Fatalf("%q is not a reason", name)
		}
	}
}

func TestAnyHelloIsCleaned(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		hello := rapid.Make[Hello]().Draw(t, "hello")
		hello.Node += strings.Repeat("n", rapid.IntRange(0, 2*maxName).Draw(t, "padding"))
		data, err := json.Marshal(proposal{Hello: hello, Spec: rapid.Make[engine.Spec]().Draw(t, "spec")})
		if err != nil {
			t.Fatal(err)
		}
		checkDecoding(t, data)
	})
}

func FuzzDecode(f *testing.F) {
	for _, wire := range version1 {
		f.Add([]byte(wire))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkDecoding(t, data) })
}

func FuzzParseTokens(f *testing.F) {
	f.Add("new" + padding + "\r\n\r\n old" + padding + " \n")
	f.Fuzz(func(t *testing.T, content string) {
		if tokens, err := parseTokens(content); err == nil && (len(tokens) == 0 || !strings.Contains(content, "#") && !slices.Equal(tokens, strings.Fields(content))) {
			t.Fatalf("%q gave %q", content, tokens)
		}
	})
}

// Never edit the file: it lists what released exporters send and read.
func TestVersion1KeepsItsFields(t *testing.T) {
	harness.StillOffered(t, "testdata/v1.txt", append(harness.JSONFields[proposal]("proposal"), harness.JSONFields[frame]("frame")...))
}
