package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestProbeCommand(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		harness.SetFile(t, path, content)
		return path
	}
	token, inhibit, address := "--probe.token-file="+file("a-token-for-this-test-only"), t.TempDir(), harness.FreeAddress(t)
	far := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "no-rdma"), "--node.name=far", token, "--probe.listen-address="+address, "--probe.inhibit-dir="+inhibit)
	far.Address = address
	far.AwaitHTTP(t, "/")
	probeFar := func(args ...string) (int, string) {
		var output bytes.Buffer
		args = append([]string{"probe", "--path.sysfs=" + harness.Fixture(t, "gpu-node"), "--node.name=near"}, args...)
		return run(t.Context(), args, &output, &output), output.String()
	}
	const tcp, brief = "--probe.transport=tcp", "--probe.duration=10ms"

	code, output := probeFar(address, token, tcp, brief, "--format=json")
	var checked report.PeerCheck
	harness.Must(t, json.Unmarshal([]byte(output), &checked))
	if path := checked.Paths[0]; code != 0 || checked.Peer != "far" || path.Write.Bandwidth <= 0 || path.Read.Bandwidth <= 0 || path.Write.Median <= 0 {
		t.Errorf("exit code %d with %s", code, output)
	}

	two := "--hosts=" + address + "," + harness.FreeAddress(t)
	harness.Must(t, os.WriteFile(filepath.Join(inhibit, "job"), nil, 0o600))
	for want, c := range map[string]struct {
		code int
		args []string
	}{
		"slow: write latency":           {1, []string{address, token, tcp, "--config.file=" + file("ports: [{max_write_latency: 1ns}]")}},
		"inhibit directory holds":       {3, []string{address, token, tcp}},
		"the token is wrong":            {3, []string{address, tcp, "--probe.token-file=" + file("a-guess-that-is-long-enough")}},
		"short enough to guess":         {3, []string{address, tcp, "--probe.token-file=" + file("guess")}},
		"no exporter answers":           {3, []string{harness.FreeAddress(t), token, tcp}},
		"snapshot cannot be probed":     {3, []string{address, token}},
		"takes one host":                {3, []string{"127.0.0.[1-2]", token, tcp}},
		"a service level is a number":   {3, []string{address, "--probe.service-level=16"}},
		"a P_Key is a number":           {3, []string{address, "--probe.pkey=ffff"}},
		"duration must be more than 0":  {3, []string{address, "--probe.pkey=0x8001", "--probe.duration=0s"}},
		"token file: ":                  {3, []string{address, "--config.check", "--probe.token-file=" + filepath.Join(inhibit, "absent")}},
		"runs backwards":                {3, []string{"127.0.0.[2-1]", "--config.check"}},
		"OK: the flags are valid":       {0, []string{harness.FreeAddress(t), "--config.check", token}},
		"needs a host, or --hosts":      {3, nil},
		"one host or --hosts, not both": {3, []string{address, "--hosts=" + address}},
		"--for needs --hosts":           {3, []string{address, "--for=1m"}},
		"from 1s to 24h, not 25h":       {3, []string{two, token, "--for=25h"}},
		"from 1s to 24h, not 0s":        {3, []string{two, token, "--for=0s"}},
		"--cross-spines needs --for":    {3, []string{two, token, "--cross-spines"}},
		"needs the peers' credentials":  {3, []string{two}},
		"it takes two hosts":            {3, []string{"--hosts=" + address, token}},
		"the limit is 10000":            {3, []string{"--hosts=127.0.[1-50].[1-250]", token, "--config.check"}},
		"OK: the flags are valid, and":  {0, []string{two, token, "--for=24h", "--config.check"}},
		"no port was measured":          {3, []string{two, "--probe.token-file=" + file("a-guess-that-is-long-enough"), "--for=1m"}},
		"from 4096 to 1048576":          {3, []string{address, "--probe.message-size=1"}},
	} {
		if code, output := probeFar(c.args...); code != c.code || !strings.Contains(output, want) {
			t.Errorf("got exit code %d and %q, want %d and %q", code, output, c.code, want)
		}
	}
}
