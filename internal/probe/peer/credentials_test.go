package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

func TestWrongTokenReachesNothing(t *testing.T) {
	far := &recordingHost{}
	_, address := start(t, far)
	for _, files := range []Files{{}, withToken(t, "secre"), withToken(t, "SECRET"), withToken(t, "wrong", "secret")} {
		client := newClient(t, files)
		wantReason(t, greet(t, client, address), probe.Unauthorized)
		_, err := client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth})
		wantReason(t, err, probe.Unauthorized)
	}
	far.Hello(Hello{})
	if far.hellos != 1 || len(far.ended) != 0 {
		t.Error("the host was asked about a stranger")
	}
}

func TestUnguardedResponderRefusesEveryone(t *testing.T) {
	responder := newResponder(t, Files{}, &recordingHost{})
	if status := post(t, responder, helloPath, "{}"); status != 401 || responder.credentials.Guarded() {
		t.Errorf("got the status %d", status)
	}
}

func TestTokenRotation(t *testing.T) {
	dir := t.TempDir()
	files := Files{Token: writeFile(t, dir, "token", "old"+padding)}
	address := serve(t, newResponder(t, files, &recordingHost{}))
	before, after := newClient(t, withToken(t, "old")), newClient(t, withToken(t, "new"))
	for _, step := range []struct {
		content       string
		before, after probe.Reason
	}{
		{"old\n", "", probe.Unauthorized},
		{"\ufeff\r\n old \r\nnew\r\n", "", ""},
		{"new\nold", "", ""},
		{"new", probe.Unauthorized, ""},
		{"", probe.Unauthorized, ""},
		{"old\nshort", probe.Unauthorized, ""},
		{"the old one\nold", probe.Unauthorized, ""},
		{"# was\nold\n#new", "", probe.Unauthorized},
	} {
		writeFile(t, dir, "token", strings.NewReplacer("old", "old"+padding, "new", "new"+padding).Replace(step.content))
		wantReason(t, greet(t, before, address), step.before)
		wantReason(t, greet(t, after, address), step.after)
	}
}

// issue writes a new CA as ca.pem, and a certificate from it for loopback as cert.pem and key.pem.
func issue(t *testing.T, dirs ...string) {
	t.Helper()
	caPublic, caKey, _ := ed25519.GenerateKey(nil)
	public, key, _ := ed25519.GenerateKey(nil)
	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, NotAfter: time.Now().Add(time.Hour)}
	ca.Subject.CommonName = "test CA"
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, caPublic, caKey)
	must(t, err)
	leaf := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: ca.NotAfter}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, ca, public, caKey)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	for _, dir := range dirs {
		writeFile(t, dir, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER})))
		writeFile(t, dir, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leafDER})))
		writeFile(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
	}
}

const (
	serverOnly = "tls_server_config:\n  cert_file: cert.pem\n  key_file: key.pem\n"
	mutual     = serverOnly + "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.pem\n"
)

func TestMutualTLS(t *testing.T) {
	server, caller, stranger := t.TempDir(), t.TempDir(), t.TempDir()
	issue(t, server, caller)
	issue(t, stranger)
	address := serve(t, newResponder(t, Files{WebConfig: writeFile(t, server, "web.yml", mutual)}, &recordingHost{}))
	withBlock := func(dir, settings string) *Client {
		return newClient(t, Files{TLSConfig: writeFile(t, dir, strings.Repeat("x", len(settings))+".yml", "tls_config: {"+settings+"}")})
	}
	derived := newClient(t, Files{WebConfig: writeFile(t, caller, "web.yml", mutual)})
	anonymous := withBlock(caller, "ca_file: ca.pem")
	for want, clients := range map[probe.Reason][]*Client{
		"": {derived, withBlock(caller, "ca_file: ca.pem, cert_file: cert.pem, key_file: key.pem")},
		probe.Unauthorized: {
			anonymous, newClient(t, Files{}), newClient(t, withToken(t, "secret")),
			withBlock(caller, "ca_file: ca.pem, cert_file: cert.pem, key_file: key.pem, server_name: other"),
			withBlock(stranger, "insecure_skip_verify: true, cert_file: cert.pem, key_file: key.pem"),
		},
	} {
		for _, client := range clients {
			_, err := client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth})
			wantReason(t, err, want)
		}
	}

	t.Log("rotate the CA and the certificates")
	issue(t, server)
	wantReason(t, greet(t, derived, address), probe.Unauthorized)
	issue(t, server, caller)
	must(t, greet(t, derived, address))

	t.Log("weaken the responder's config")
	writeFile(t, server, "web.yml", serverOnly)
	wantReason(t, greet(t, anonymous, address), probe.Unauthorized)
	writeFile(t, server, "web.yml", mutual)

	t.Log("lose the caller's key")
	must(t, os.Remove(caller+"/key.pem"))
	must(t, greet(t, derived, address))
}

func TestATokenAndCertificatesAreBothDemanded(t *testing.T) {
	dir := t.TempDir()
	issue(t, dir)
	token, wrong := withToken(t, "secret").Token, withToken(t, "wrong").Token
	web := writeFile(t, dir, "web.yml", mutual)
	anonymous := writeFile(t, dir, "client.yml", "tls_config: {ca_file: ca.pem}")
	strict := serve(t, newResponder(t, Files{Token: token, WebConfig: web}, &recordingHost{}))
	lax := serve(t, newResponder(t, Files{Token: token, WebConfig: writeFile(t, dir, "lax.yml", serverOnly)}, &recordingHost{}))
	for _, c := range []struct {
		address string
		files   Files
		want    probe.Reason
	}{
		{strict, Files{Token: token, WebConfig: web}, ""},
		{strict, Files{Token: wrong, WebConfig: web}, probe.Unauthorized},
		{strict, Files{WebConfig: web}, probe.Unauthorized},
		{strict, Files{Token: token, TLSConfig: anonymous}, probe.Unauthorized},
		{strict, Files{Token: token}, probe.Protocol},
		{lax, Files{Token: token, TLSConfig: anonymous}, ""},
		{lax, Files{TLSConfig: anonymous}, probe.Unauthorized},
	} {
		_, err := newClient(t, c.files).Measure(t.Context(), c.address, Call{Kind: probe.Bandwidth})
		wantReason(t, err, c.want)
	}
}

func TestOnlyVerifiedCertificatesGuard(t *testing.T) {
	dir := t.TempDir()
	issue(t, dir)
	for config, want := range map[string]bool{
		"": false, serverOnly: false, mutual: true, "\ufeff" + strings.ReplaceAll(mutual, "\n", "\r\n"): true,
		serverOnly + "  client_auth_type: RequireAnyClientCert\n":               false,
		strings.Replace(mutual, requireAndVerify, "VerifyClientCertIfGiven", 1): false,
	} {
		if got := newClient(t, Files{WebConfig: writeFile(t, dir, "web.yml", config)}).Credentials.Guarded(); got != want {
			t.Errorf("guarded is %t with\n%s", got, config)
		}
	}
}

func TestBadCredentialFiles(t *testing.T) {
	dir := t.TempDir()
	issue(t, dir)
	for want, files := range map[string]Files{
		"it is empty":              {Token: writeFile(t, dir, "empty", " \n")},
		"line 2":                   withToken(t, "a", "b c"),
		"larger than the limit":    withToken(t, strings.Repeat("a", maxTokenFile+1)),
		"no such file":             {Token: dir + "/absent"},
		"needs client_ca_file":     {WebConfig: writeFile(t, dir, "1", serverOnly+"  client_auth_type: RequireAndVerifyClientCert\n")},
		"client_allowed_sans need": {WebConfig: writeFile(t, dir, "2", serverOnly+"  client_allowed_sans: [a]\n")},
		"basic_auth_users":         {WebConfig: writeFile(t, dir, "3", "basic_auth_users: {a: b}")},
		"no tls_config block":      {TLSConfig: writeFile(t, dir, "4", "")},
		"field ca_flie not found":  {TLSConfig: writeFile(t, dir, "5", "tls_config: {ca_flie: ca.pem}")},
	} {
		if _, err := LoadCredentials(files, log.NewNopLogger()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
