package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var updateScripts = flag.Bool("update", false, "rewrite the expected output in testdata/script")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ib_exporter": main}) }

// TestScripts runs testdata/script. $FIXTURES is the folder of host archives.
func TestScripts(t *testing.T) {
	fixtures := filepath.Join(harness.Root(t), "fixtures")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *updateScripts, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("FIXTURES", fixtures)
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": positive(exits), "await": positive(await), "field": positive(field), "steady": positive(steady),
			"fits": positive(fits), "unpack": positive(unpack), "address": positive(address), "serve": positive(serveInBackground),
			"get": positive(get), "certificate": positive(certificate),
		},
	})
}

type testKey struct{}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

func positive(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// exits CODE PROGRAM ARGS... runs a program that must exit with that code.
func exits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// await PATTERN PROGRAM ARGS... runs a program until its output matches.
func await(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _ = ts.Exec(args[1], args[2:]...); pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("the output never matched %s", pattern)
}

// field PATH JSON compares part of the output. PATH is like ports.0.rate, and "#" is a list's length.
func field(ts *testscript.TestScript, args []string) {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for step := range strings.SplitSeq(args[0], ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		if index, err := strconv.Atoi(step); err != nil && step != "#" {
			ts.Check(json.Unmarshal(value, &object))
			value = object[step]
		} else if ts.Check(json.Unmarshal(value, &list)); step == "#" {
			value = fmt.Append(nil, len(list))
		} else if index < len(list) {
			value = list[index]
		} else {
			ts.Fatalf("%s: the list has %d elements", args[0], len(list))
		}
	}
	if got, _ := json.Marshal(value); string(got) != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}Z`)

// steady replaces the times in the output.
func steady(ts *testscript.TestScript, _ []string) {
	fmt.Fprint(ts.Stdout(), timestamp.ReplaceAllString(ts.ReadFile("stdout"), "TIME"))
}

// fits [COLUMNS] checks that the output is printable lines, of that width at most.
func fits(ts *testscript.TestScript, args []string) {
	for line := range strings.SplitSeq(ts.ReadFile("stdout"), "\n") {
		if !utf8.ValidString(line) || text.Printable(line) != line {
			ts.Fatalf("not printable: %q", line)
		}
		if limit, err := strconv.Atoi(strings.Join(args, "")); err == nil && render.Width(line) > limit {
			ts.Fatalf("wider than %d columns: %s", limit, line)
		}
	}
}

// unpack VARIABLE FIXTURE makes a directory of a fixture.
func unpack(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], harness.Unpack(testOf(ts), args[1]))
}

// address VARIABLE... finds loopback addresses on which nothing listens.
func address(ts *testscript.TestScript, args []string) {
	for _, name := range args {
		ts.Setenv(name, harness.FreeAddress(testOf(ts)))
	}
}

// serve VARIABLE FLAGS... runs an exporter until the script ends, and gives its address.
func serveInBackground(ts *testscript.TestScript, args []string) {
	command := exec.Command("ib_exporter", args[1:]...)
	command.Dir = ts.MkAbs(".")
	ts.Setenv(args[0], harness.StartExporter(testOf(ts), command).Address)
}

// get URL prints the body.
func get(ts *testscript.TestScript, args []string) {
	body, err := harness.Get(args[0])
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), body)
}

// certificate writes cert.pem, self-signed for 127.0.0.1, and key.pem.
func certificate(ts *testscript.TestScript, _ []string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}
