package capacity

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func buildAt(t *testing.T, address, configFile string, timeout time.Duration) error {
	t.Helper()
	server, err := NewServer(address, configFile, timeout)
	if err == nil {
		_, err = Build(t.Context(), server, tenDayRequest(t))
	}
	return err
}

func TestFailuresNameTheServerButNotItsPassword(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"cannot reach":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"credentials":       reply(http.StatusUnauthorized, ""),
		"is that the URL":   reply(http.StatusOK, "<html>Grafana</html>"),
		"too many samples":  reply(http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"too many samples"}`),
		"server error: 502": reply(http.StatusBadGateway, ""),
	} {
		listener := httptest.NewServer(handler)
		err := buildAt(t, "http://ops:hunter2@"+listener.Listener.Addr().String(), "", time.Minute)
		listener.Close()
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, "ops:xxxxx@127.0.0.1") || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %q with the redacted URL", got, want)
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	release := make(chan struct{})
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer listener.Close()
	defer close(release)
	if err := buildAt(t, listener.URL, "", 20*time.Millisecond); !strings.Contains(fmt.Sprint(err), "no answer in time") {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestURLsWithoutAnHTTPSchemeAreRefused(t *testing.T) {
	for _, address := range []string{"", "localhost:9090", "file:///tmp", "http://"} {
		if _, err := NewServer(address, "", time.Minute); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
}

func TestHTTPConfigSuppliesTrustAndCredentials(t *testing.T) {
	prometheus := tenDays("storage")
	listener := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer s3cret" || !strings.HasPrefix(r.URL.Path, "/prefix/api/v1/") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		prometheus.ServeHTTP(w, r)
	}))
	defer listener.Close()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"ca.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw})),
		"token":    "s3cret\r\n",
		"http.yml": "\ufeffauthorization:\r\n  credentials_file: token\r\n\r\ntls_config:\r\n  ca_file: ca.pem\r\n",
		"typo.yml": "basic_auht: {}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := buildAt(t, listener.URL+"/prefix/", filepath.Join(dir, "http.yml"), time.Minute); err != nil {
		t.Error(err)
	}
	err := buildAt(t, listener.URL, filepath.Join(dir, "typo.yml"), time.Minute)
	if got := fmt.Sprint(err); !strings.Contains(got, "typo.yml") || !strings.Contains(got, "line 1: field basic_auht") {
		t.Errorf("got %s, want the file, line and key", got)
	}
}
