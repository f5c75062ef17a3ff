package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/common/config"

	"github.com/ib-exporter/ib_exporter/internal/drain"
)

// API is a Kubernetes API server. client-go would be linked into the exporter too, and cost it memory on every node.
type API struct {
	URL  string
	HTTP *http.Client
}

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// InCluster returns the address and the credentials that Kubernetes gives a pod. The client reads the token anew for
// each request, so it follows the kubelet's renewals.
func InCluster() (url string, settings config.HTTPClientConfig, err error) {
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	if host == "" {
		return "", settings, errors.New("this is no pod: give --kubernetes.url and --kubernetes.http-config-file")
	}
	settings.TLSConfig.CAFile = serviceAccount + "ca.crt"
	settings.Authorization = &config.Authorization{Type: "Bearer", CredentialsFile: serviceAccount + "token"}
	return "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT")), settings, nil
}

// call is one request.
type call struct {
	method, path string
	// accept is empty for plain JSON.
	accept string
	// body is sent as JSON, and the answer is decoded into result. Either may be nil.
	body, result any
}

func (a *API) do(ctx context.Context, c call) error {
	var body bytes.Buffer
	if c.body != nil {
		if err := json.NewEncoder(&body).Encode(c.body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, a.URL+c.path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", c.accept)
	request.Header.Set("Content-Type", "application/json")
	if c.method == http.MethodPatch { // This kind merges conditions by their type, and replaces the list of taints.
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := a.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusConflict:
		return drain.ErrConflict
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", c.method, c.path, response.Status, refusal(response.Body))
	case c.result == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(c.result)
}

// refusal is the message of a Status. It is empty if something other than the API server has answered.
func refusal(body io.Reader) string {
	var status struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(body, 1<<16)).Decode(&status)
	return status.Message
}
