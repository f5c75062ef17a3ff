package discovery

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-kit/log"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// nameServer answers on loopback for nodes.test and _ib._tcp.test.
type nameServer struct {
	queries atomic.Int64
	// failing makes it fail every query for AAAA records.
	failing atomic.Bool
}

// start returns a resolver that asks this server and no other.
func (s *nameServer) start(t *testing.T) *net.Resolver {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() {
		buffer := make([]byte, 1500)
		for {
			size, from, err := conn.ReadFrom(buffer)
			var message dnsmessage.Message
			if err != nil || message.Unpack(buffer[:size]) != nil {
				return
			}
			s.answer(&message)
			reply, _ := message.Pack()
			_, _ = conn.WriteTo(reply, from)
		}
	}()
	return &net.Resolver{PreferGo: true, StrictErrors: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}
}

func (s *nameServer) answer(message *dnsmessage.Message) {
	s.queries.Add(1)
	question := message.Questions[0]
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	add := func(body dnsmessage.ResourceBody) {
		header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
		message.Answers = append(message.Answers, dnsmessage.Resource{Header: header, Body: body})
	}
	switch name := question.Name.String(); {
	case name == "nodes.test." && question.Type == dnsmessage.TypeA:
		add(&dnsmessage.AResource{A: [4]byte{127, 0, 0, 2}})
		add(&dnsmessage.AResource{A: [4]byte{127, 0, 0, 3}})
	case name == "nodes.test." && s.failing.Load():
		message.RCode = dnsmessage.RCodeServerFailure
	case name == "nodes.test.":
		add(&dnsmessage.AAAAResource{AAAA: [16]byte{15: 1}})
	case name == "_ib._tcp.test.":
		add(&dnsmessage.SRVResource{Port: 80, Target: dnsmessage.MustNewName("GPU1.test.")})
		add(&dnsmessage.SRVResource{Port: 81, Target: dnsmessage.MustNewName("gpu2.test.")})
	default:
		message.RCode = dnsmessage.RCodeNameError
	}
}

func TestLookUp(t *testing.T) {
	resolver := new(nameServer).start(t)
	for text, want := range map[string]string{
		"nodes.test.":    "127.0.0.2:9 127.0.0.3:9 [::1]:9",
		"Nodes.Test.:80": "127.0.0.2:80 127.0.0.3:80 [::1]:80",
		"_ib._tcp.test.": "gpu1.test:80 gpu2.test:81",
		"missing.test.":  "",
	} {
		name, err := parseDNSName(text, 9)
		harness.Must(t, err)
		got, err := name.lookUp(t.Context(), resolver)
		if slices.Sort(got); strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestAHalfAnsweredLookUpKeepsTheLastList(t *testing.T) {
	var server nameServer
	w, err := NewWatcher(Config{DNSNames: []string{"nodes.test."}, DefaultPort: 9, Resolver: server.start(t)}, log.NewNopLogger())
	harness.Must(t, err)
	for _, failing := range []bool{false, true} {
		server.failing.Store(failing)
		addresses, err := w.sources[0].read(t.Context())
		err = w.update(w.sources[0], addresses, err)
		if health := w.Health()[DNS]; (err != nil) != failing || len(w.peers) != 3 || health.Failing != failing {
			t.Errorf("failing %t: peers %q, health %+v", failing, w.peers, health)
		}
	}
}

func TestCheckParsesNamesAndResolvesNone(t *testing.T) {
	var server nameServer
	resolver := server.start(t)
	for name, valid := range map[string]bool{"nodes.test.": true, "_ib._tcp.test.:80": false, "a b": false, "": false} {
		if err := (Config{DNSNames: []string{name}, Resolver: resolver}).Check(); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
	if server.queries.Load() > 0 {
		t.Error("the check sent a query")
	}
}
