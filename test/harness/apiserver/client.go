package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Client calls the server as one user.
type Client struct {
	URL, Token string
	http       *http.Client
}

// Do sends JSON, and decodes the answer into result unless that is nil. A PATCH is a JSON merge patch. The error for a
// refusal has its status and its text.
func (c *Client) Do(method, path, body string, result any) error {
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	answer, err := c.send(method, path, contentType, body)
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(answer, result)
}

// Get returns the text at a path, such as /metrics.
func (c *Client) Get(t testing.TB, path string) string {
	t.Helper()
	answer, err := c.send(http.MethodGet, path, "", "")
	harness.Must(t, err)
	return string(answer)
}

func (c *Client) send(method, path, contentType, body string) ([]byte, error) {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", contentType)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

// object is what says where a manifest belongs.
type object struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct{ Name, Namespace string }
}

// Apply creates or updates the objects of a YAML stream, and fails the test on a field that the server does not know.
// namespace is for the objects that need one and name none.
func (c *Client) Apply(t testing.TB, namespace, manifests string) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return
		}
		harness.Must(t, err)
		var header object
		harness.Must(t, document.Decode(&header))
		if header.Kind == "" {
			continue
		}
		manifest, err := yaml.Marshal(&document)
		harness.Must(t, err)
		path := c.pathOf(t, header, namespace) + "?fieldManager=test&force=true&fieldValidation=Strict"
		// Without the marker, YAML that begins with a brace would be read as JSON.
		_, err = c.send(http.MethodPatch, path, "application/apply-patch+yaml", "---\n"+string(manifest))
		harness.Must(t, err)
	}
}

func (c *Client) pathOf(t testing.TB, o object, namespace string) string {
	t.Helper()
	path := "/apis/" + o.APIVersion
	if o.APIVersion == "v1" {
		path = "/api/v1"
	}
	var served struct {
		Resources []struct {
			Name, Kind string
			Namespaced bool
		}
	}
	harness.Must(t, c.Do(http.MethodGet, path, "", &served))
	for _, resource := range served.Resources {
		if resource.Kind != o.Kind || strings.Contains(resource.Name, "/") {
			continue
		}
		if resource.Namespaced {
			path += "/namespaces/" + cmp.Or(o.Metadata.Namespace, namespace)
		}
		return path + "/" + resource.Name + "/" + o.Metadata.Name
	}
	t.Fatalf("the server has no %s in %s", o.Kind, o.APIVersion)
	return ""
}
