// Package apiserver runs a real Kubernetes API server on loopback, with RBAC and admission policies. There is no
// controller, scheduler or kubelet, so objects stay as a test has written them.
package apiserver

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/common/config"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Server runs until its test ends. Its embedded Client is the cluster's administrator.
type Server struct {
	Client
	// CAFile holds the certificate by which the server is known.
	CAFile string
}

// Start returns once the server is ready and has the namespace default.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	address := harness.FreeAddress(t)
	_, port, err := net.SplitHostPort(address)
	harness.Must(t, err)
	server := &Server{CAFile: filepath.Join(dir, "apiserver.crt")}
	server.URL = "https://" + address
	server.Token = rand.Text()
	signingKey := write(t, dir, "signing.key", newKey(t))
	harness.StartCommand(t, exec.Command(Tool(t, "kube-apiserver", "kubernetes-server"),
		"--etcd-servers="+startEtcd(t, dir), "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--secure-port="+port, "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24", "--allow-privileged",
		"--token-auth-file="+write(t, dir, "tokens.csv", server.Token+",admin,admin,system:masters\n"),
		"--authorization-mode=RBAC", "--service-account-issuer=test",
		"--service-account-key-file="+signingKey, "--service-account-signing-key-file="+signingKey))

	harness.Eventually(t, 3*time.Minute, func() (err error) {
		settings := config.HTTPClientConfig{TLSConfig: config.TLSConfig{CAFile: server.CAFile}}
		if server.http, err = config.NewClientFromConfig(settings, "test"); err != nil {
			return err // The server has not written its certificate yet.
		}
		if err := server.Do(http.MethodGet, "/readyz", "", nil); err != nil {
			return err
		}
		return server.Do(http.MethodGet, "/api/v1/namespaces/default", "", nil)
	})
	return server
}

// Tool returns a program's path, or fails the test and names its package in conda-forge.
func Tool(t testing.TB, name, condaPackage string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s is missing: micromamba install -c conda-forge %s", name, condaPackage)
	}
	return path
}

func startEtcd(t testing.TB, dir string) (url string) {
	url = "http://" + harness.FreeAddress(t)
	peer := "http://" + harness.FreeAddress(t)
	harness.StartCommand(t, exec.Command(Tool(t, "etcd", "etcd"), "--data-dir="+filepath.Join(dir, "etcd"),
		"--unsafe-no-fsync", "--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer))
	return url
}

func newKey(t testing.TB) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	harness.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

func write(t testing.TB, dir, name, content string) (path string) {
	path = filepath.Join(dir, name)
	harness.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// As returns a client with another token.
func (s *Server) As(token string) *Client { return &Client{URL: s.URL, Token: token, http: s.http} }

// Kubeconfig writes a file with which Helm or kubectl act as the administrator, and returns its path.
func (s *Server) Kubeconfig(t testing.TB) string {
	return write(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`, s.URL, s.CAFile, s.Token))
}

// PodToken creates a pod on a node, and returns the token that a kubelet would give it. The node and the service
// account must exist.
func (s *Server) PodToken(t testing.TB, namespace, account, node string) string {
	t.Helper()
	pod := account + "-" + node
	s.Apply(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
  spec: {nodeName: %s, serviceAccountName: %s, containers: [{name: main, image: none}]}}`, pod, node, account))
	var answer struct{ Status struct{ Token string } }
	path := fmt.Sprintf("/api/v1/namespaces/%s/serviceaccounts/%s/token", namespace, account)
	request := fmt.Sprintf(`{"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": %q}}}`, pod)
	harness.Must(t, s.Do(http.MethodPost, path, request, &answer))
	return answer.Status.Token
}
