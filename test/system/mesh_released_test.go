//go:build system

package system

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var releasedBinary = flag.String("released", "", "the binary of an earlier release, to take half of the nodes in TestMixedVersionsProbeEachOther")

// What 0.1.0 sends, word for word. None of this may be made from today's types.
const (
	releasedHello    = `{"node":"old","instance":"OLD","ports":[{"rail":"tcp","id":{"device":"","port":0},"latency":{"well_ago_ns":1000}}]}`
	releasedAccept   = `{"hello":` + releasedHello + `,"accept":{"end":{"id":{"device":"","port":0}},"spec":{"kind":%q,"duration_ns":%d,"message_size":%d}}}` + "\n"
	releasedProposal = `{"hello":{"node":"old","instance":"OLD","ports":[{"rail":"tcp","id":{"device":"","port":0}}],"rail":"tcp","partner":true},` +
		`"from":{"id":{"device":"","port":0}},"transport":"tcp","spec":{"kind":"latency","duration_ns":100000000,"message_size":1048576}}`
	releasedEnding = `{"done":{"packets":4}}` + "\n" + `{"outcome":{"result":{"write":{"median_ns":9000,"p99_ns":9000},"read":{},"packets":4}}}` + "\n"
)

// releasedResponder answers as 0.1.0 does: it ignores fields that it does not
// know, and breaks off a latency session at a message of over two bytes.
type releasedResponder struct{ brokenOff atomic.Int32 }

func (r *releasedResponder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var asked struct {
		Spec struct {
			Kind     string `json:"kind"`
			Duration int    `json:"duration_ns"`
			Size     int    `json:"message_size"`
		} `json:"spec"`
	}
	body, _ := io.ReadAll(request.Body)
	if json.Unmarshal(body, &asked) != nil || request.URL.Path == "/peer/v1/hello" {
		fmt.Fprint(w, releasedHello)
		return
	}
	conn, in, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ib-probe\r\n\r\n"+releasedAccept, asked.Spec.Kind, asked.Spec.Duration, asked.Spec.Size)
	for header := make([]byte, 5); header[0] != 'E'; {
		if _, err := io.ReadFull(in, header); err != nil {
			return
		}
		switch size := int64(binary.BigEndian.Uint32(header[1:])); {
		case asked.Spec.Kind == "latency" && size > 2, asked.Spec.Kind != "latency" && asked.Spec.Kind != "bandwidth":
			r.brokenOff.Add(1)
			return
		case header[0] == 'R':
			_, _ = conn.Write(make([]byte, size))
		case header[0] == 'W':
			_, _ = io.CopyN(io.Discard, in, size)
			_, _ = conn.Write(header[:1])
		}
	}
	_, _ = in.ReadString('\n')
	fmt.Fprintln(conn, `{"ended":{}}`)
	_, _ = in.ReadString('\n')
}

// callAsReleased makes a latency probe of one round trip, and returns the responder's two frames.
func callAsReleased(address string) (string, error) {
	conn, err := net.DialTimeout("tcp", address, time.Minute)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST /peer/v1/session HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nConnection: Upgrade\r\nUpgrade: ib-probe\r\nContent-Length: %d\r\n\r\n%s",
		meshToken, len(releasedProposal), releasedProposal)
	in := bufio.NewReader(conn)
	response, err := http.ReadResponse(in, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		return "", errors.New(response.Status)
	}
	accepted, _ := in.ReadString('\n')
	fmt.Fprint(conn, "W\x00\x00\x00\x02hi")
	_, _ = in.ReadByte()
	fmt.Fprint(conn, "E\x00\x00\x00\x00"+releasedEnding)
	ended, err := in.ReadString('\n')
	return accepted + ended, err
}

func TestAReleasedPeerIsProbedAndAnswered(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	old := &releasedResponder{}
	server := &http.Server{Handler: old, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	config := t.TempDir() + "/config.yml"
	harness.SetFile(t, config, "ports: [{switch: leaf}]")
	m := startMesh(t, 1, func(int) []string {
		return []string{"--probe.peer=" + listener.Addr().String(), "--config.file=" + config, "--probe.interval=2s", "--probe.latency-interval=500ms"}
	})
	m.await(t, 0, func(metrics harness.Metrics) error {
		if len(metrics.Raised("ib_probe_skips_total", "kind=burst")) == 0 {
			return errors.New("no burst has been turned down yet")
		}
		return errors.Join(metrics.Is(1, "ib_probe_success", "peer=old", "kind=bandwidth"), metrics.Is(1, "ib_probe_success", "peer=old", "kind=latency"))
	})
	if broken := old.brokenOff.Load(); broken > 0 {
		t.Errorf("%d sessions asked for what 0.1.0 cannot do", broken)
	}
	m.await(t, 0, func(metrics harness.Metrics) error {
		frames, err := callAsReleased(m.entries[0]) // It is turned down while a bandwidth probe runs.
		if err == nil && (!strings.Contains(frames, `"spec":{"kind":"latency","duration_ns":100000000,"message_size":1048576}`) || !strings.HasSuffix(frames, `{"ended":{}}`+"\n")) {
			t.Fatalf("the responder said %s", frames)
		}
		return errors.Join(err, metrics.Is(1, "ib_probe_callers"))
	})
}

// Without -released, half of the nodes merely know no switch and make no bursts, as 0.1.0 does.
func TestMixedVersionsProbeEachOther(t *testing.T) {
	const nodes = 8
	config := t.TempDir() + "/config.yml"
	harness.SetFile(t, config, "ports: [{switch: leaf}]")
	pace := []string{"--probe.interval=3s", "--probe.latency-interval=1s"}
	m := newMesh(t, nodes)
	for i := range nodes {
		switch {
		case i%2 == 0:
			m.exporters = append(m.exporters, m.start(t, i, append([]string{"--config.file=" + config}, pace...)))
		case *releasedBinary == "":
			m.exporters = append(m.exporters, m.start(t, i, append([]string{"--probe.burst-size=0"}, pace...)))
		default:
			flags := m.flags(t, i, append([]string{"--web.listen-address=" + harness.FreeAddress(t), "--state.file=" + t.TempDir() + "/state"}, pace...))
			m.exporters = append(m.exporters, harness.StartExporter(t, exec.Command(*releasedBinary, flags...)))
		}
	}
	harness.Eventually(t, 2*time.Minute, func() (err error) {
		var across [2]int
		for i, exporter := range m.exporters {
			metrics := exporter.Scrape(t)
			if failed := metrics.Raised("ib_probe_failures_total", "reason=protocol"); len(failed) > 0 {
				t.Fatalf("%s: %v", meshNode(i), failed)
			}
			for other := 1 - i%2; other < nodes; other += 2 {
				across[i%2] += len(metrics.Raised("ib_probe_success", "kind=bandwidth", "peer="+meshNode(other)))
			}
			if good := metrics.Raised("ib_probe_success"); len(good) != 6 {
				err = errors.Join(err, fmt.Errorf("%s: %v", meshNode(i), good))
			}
			if i%2 == 0 && len(metrics.Raised("ib_probe_burst_bytes_per_second")) != 2 {
				err = errors.Join(err, fmt.Errorf("%s has no burst", meshNode(i)))
			}
		}
		if err == nil {
			t.Logf("%d paths from new to old, %d from old to new", across[0], across[1])
		}
		if across[0] == 0 || across[1] == 0 {
			return errors.Join(err, fmt.Errorf("paths across versions: %v", across))
		}
		return err
	})
}
