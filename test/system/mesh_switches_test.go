//go:build system

package system

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const leaves, leafHosts = 4, 5

// leafMesh is twenty exporters on four leaves, whose names do not follow the
// cabling. All their traffic goes through relays, which can slow it.
type leafMesh struct {
	loopbackMesh
	leafOf      []int
	serverNames [][]byte
	// slowLeaf's uplinks, and slowHost's cable, are slow; -1 for none.
	slowLeaf, slowHost atomic.Int32
}

func leafName(leaf int) string { return fmt.Sprint("leaf", leaf) }

func startLeafMesh(t *testing.T) *leafMesh {
	m, dir, groups := &leafMesh{}, t.TempDir(), make([][]string, leaves)
	m.slowLeaf.Store(-1)
	m.slowHost.Store(-1)
	var backs []string
	var listeners []net.Listener
	for node, place := range rand.New(rand.NewPCG(1, 2)).Perm(leaves * leafHosts) {
		m.leafOf, groups[place/leafHosts] = append(m.leafOf, place/leafHosts), append(groups[place/leafHosts], meshNode(node))
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		harness.Must(t, err)
		t.Cleanup(func() { listener.Close() })
		m.entries, backs = append(m.entries, listener.Addr().String()), append(backs, harness.FreeAddress(t))
		listeners = append(listeners, listener)
	}
	topology := "SwitchName=spine Switches=leaf[0-3]\n"
	for leaf, nodes := range groups {
		topology += fmt.Sprintf("SwitchName=%s Nodes=%s\n", leafName(leaf), strings.Join(nodes, ","))
	}
	for name, content := range map[string]string{
		"peers": strings.Join(m.entries, "\n"), "topology.conf": topology,
		"config.yml": "ports: [{min_bandwidth_gbps: 0.02}]",
	} {
		harness.SetFile(t, filepath.Join(dir, name), content)
	}
	m.writeTokens(t, dir)
	for node, back := range backs {
		m.exporters = append(m.exporters, harness.Start(t, "--path.sysfs="+harness.Fixture(t, "no-rdma"), "--node.name="+meshNode(node),
			"--web.disable-exporter-metrics", "--config.file="+filepath.Join(dir, "config.yml"), "--probe.listen-address="+back,
			"--probe.token-file="+filepath.Join(dir, meshNode(node)+".token"), "--probe.peer-file="+filepath.Join(dir, "peers"),
			"--probe.topology-file="+filepath.Join(dir, "topology.conf"), "--probe.transport=tcp", "--probe.duration=10ms",
			"--probe.burst-size=0", "--probe.interval=8s", "--probe.latency-interval=4s"))
	}
	for node, listener := range listeners {
		go m.relay(listener, node, backs[node])
	}
	return m
}

// relay learns who is calling from the server name in the TLS hello, which is derived from the caller's token.
func (m *leafMesh) relay(listener net.Listener, to int, back string) {
	for {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			hello := make([]byte, 4096)
			size, _ := caller.Read(hello)
			from := slices.IndexFunc(m.serverNames, func(name []byte) bool { return bytes.Contains(hello, name) })
			if from < 0 { // It has hung up already.
				return
			}
			responder, err := net.Dial("tcp", back)
			if err != nil {
				return
			}
			defer responder.Close()
			go func() { m.pass(caller, responder, from, to); caller.Close() }()
			m.pass(responder, io.MultiReader(bytes.NewReader(hello[:size]), caller), from, to)
		}()
	}
}

// writeTokens gives each node a file of all tokens with its own first, so that it calls with that one.
func (m *leafMesh) writeTokens(t *testing.T, dir string) {
	var tokens []string
	for node := range m.leafOf {
		token := "a-token-for-this-test-only-" + meshNode(node)
		tokens = append(tokens, token)
		derived, err := hkdf.Key(sha256.New, []byte(token), nil, "ib_exporter peer token 1", ed25519.SeedSize+8)
		harness.Must(t, err)
		m.serverNames = append(m.serverNames, hex.AppendEncode(nil, derived[ed25519.SeedSize:]))
	}
	for node := range tokens {
		ownFirst := slices.Concat(tokens[node:], tokens[:node])
		harness.SetFile(t, filepath.Join(dir, meshNode(node)+".token"), strings.Join(ownFirst, "\n"))
	}
}

// pass gives a slow path 8 Mb/s at most.
func (m *leafMesh) pass(out io.Writer, in io.Reader, from, to int) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := in.Read(buffer)
		leaf := int(m.slowLeaf.Load())
		host := int(m.slowHost.Load())
		crossesSlowUplink := (m.leafOf[from] == leaf) != (m.leafOf[to] == leaf)
		if from == host || to == host || crossesSlowUplink {
			time.Sleep(time.Duration(n) * time.Microsecond)
		}
		if _, failed := out.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

// look scrapes every node, and fails the test if any but the slow host has a problem.
func (m *leafMesh) look(t *testing.T, check func(node int, metrics harness.Metrics) error) (err error) {
	time.Sleep(500 * time.Millisecond)
	for node, exporter := range m.exporters {
		metrics := exporter.Scrape(t)
		if raised := metrics.Raised("ib_problem"); len(raised) > 0 && node != int(m.slowHost.Load()) {
			t.Fatalf("%s is sound, yet has %v", meshNode(node), raised)
		}
		if failure := check(node, metrics); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", meshNode(node), failure))
		}
	}
	return err
}

func TestTwentyProcessesTellALeafFromAHost(t *testing.T) {
	m := startLeafMesh(t)
	await := func(what string, check func(int, harness.Metrics) error) {
		began := time.Now()
		harness.Eventually(t, 3*time.Minute, func() error { return m.look(t, check) })
		t.Logf("%s after %.0f s", what, time.Since(began).Seconds())
	}
	await("every port has found its mates, and probes one", func(node int, metrics harness.Metrics) error {
		mates := 0
		for other, leaf := range m.leafOf {
			if leaf == m.leafOf[node] {
				mates += len(metrics.Select("ib_probe_path_bad", "peer="+meshNode(other)))
			}
		}
		if paths := len(metrics.Select("ib_probe_path_bad")); mates != 1 || paths != 3 {
			return fmt.Errorf("%d of %d partners are mates", mates, paths)
		}
		return errors.Join(metrics.Is(leafHosts-1, "ib_probe_mates"), metrics.Is(1, "ib_port_switch_info", "switch="+leafName(m.leafOf[node]), "source=topology"))
	})

	m.slowLeaf.Store(2)
	await("the paths that leave a slow leaf are bad", func(node int, metrics harness.Metrics) error {
		if bad := metrics.Select("ib_probe_bad_path_info", "switch_id=leaf2", "state=slow"); m.leafOf[node] == 2 && len(bad) != 2 {
			return fmt.Errorf("the bad paths are %v", bad)
		}
		return nil
	})
	for until := time.Now().Add(16 * time.Second); time.Now().Before(until); { // Two more rounds.
		harness.Must(t, m.look(t, func(int, harness.Metrics) error { return nil }))
	}

	host := slices.Index(m.leafOf, 1)
	m.slowLeaf.Store(-1)
	m.slowHost.Store(int32(host))
	await("a slow host is blamed alone", func(node int, metrics harness.Metrics) error {
		if node != host {
			return nil
		}
		return errors.Join(metrics.Is(1, "ib_problem", "problem=probe_slow"), none(metrics, "ib_probe_switch_in_doubt"))
	})
}

func none(metrics harness.Metrics, name string) error {
	if series := metrics.Select(name); len(series) > 0 {
		return fmt.Errorf("there is %v", series)
	}
	return nil
}

func TestBlameOutlivesARestartDuringAJob(t *testing.T) {
	dir, jobs := t.TempDir(), t.TempDir()
	config := filepath.Join(dir, "config.yml")
	harness.SetFile(t, config, "ports: [{host: node01, min_bandwidth_gbps: 9000}]")
	flags := func(i int) []string {
		return []string{
			"--config.file=" + config, "--probe.interval=2s", "--probe.latency-interval=1s", "--probe.burst-size=0",
			"--probe.inhibit-dir=" + jobs, "--state.file=" + filepath.Join(dir, meshNode(i)+".json"),
		}
	}
	m := startMesh(t, 4, flags)
	blamed := func(want float64) func(harness.Metrics) error {
		return func(metrics harness.Metrics) error {
			if raised := metrics.Raised("ib_problem", "problem=probe_slow"); len(raised) != int(want) || len(metrics.Select("ib_probe_switch_in_doubt")) != int(want) {
				return fmt.Errorf("the problems are %v", raised)
			}
			return metrics.Is(3, "ib_probe_partners")
		}
	}
	m.await(t, 1, blamed(1))

	harness.SetFile(t, filepath.Join(jobs, "1234"), "")
	m.exporters[1].Stop(syscall.SIGTERM)
	harness.SetFile(t, config, "ports: []") // The repair.
	m.exporters[1] = m.start(t, 1, flags(1))
	m.await(t, 1, func(metrics harness.Metrics) error {
		if len(metrics.Raised("ib_problem", "problem=probe_slow")) == 0 {
			t.Fatal("the restart cleared the blame")
		}
		if len(metrics.Raised("ib_probe_skips_total", "reason=inhibited")) == 0 {
			return errors.New("no round yet")
		}
		return blamed(1)(metrics)
	})
	harness.Must(t, os.Remove(filepath.Join(jobs, "1234")))
	m.await(t, 1, blamed(0))
}
