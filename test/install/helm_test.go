//go:build install

package install

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// object is the part of a Kubernetes object that these tests read.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		ClusterIP string `yaml:"clusterIP"`
		Groups    yaml.Node
		Template  struct {
			Metadata struct{ Labels map[string]string }
			Spec     pod
		}
	}
}

type pod struct {
	HostNetwork bool `yaml:"hostNetwork"`
	Affinity    struct {
		Node struct {
			Required struct {
				Terms []struct {
					Expressions []struct {
						Key, Operator string
						Values        []string
					} `yaml:"matchExpressions"`
				} `yaml:"nodeSelectorTerms"`
			} `yaml:"requiredDuringSchedulingIgnoredDuringExecution"`
		} `yaml:"nodeAffinity"`
	}
	Containers []struct {
		Args      []string
		Resources struct{ Limits map[string]string }
		Security  security `yaml:"securityContext"`
		Mounts    []struct {
			Name string
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
}

type security struct {
	User         int  `yaml:"runAsUser"`
	NonRoot      bool `yaml:"runAsNonRoot"`
	Privileged   bool
	Capabilities struct{ Add []string }
}

const allOptions = "podMonitor.enabled=true,prometheusRule.enabled=true,dashboards.enabled=true,neighbor.enabled=true,lldp.enabled=true,jobsHostPath=/run/jobs"

func helm(t *testing.T, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Fatal("helm is missing: Debian has none, so install conda-forge's kubernetes-helm or Helm's own release")
	}
	return run(t, harness.Root(t), "helm", args...)
}

const chart = "./deploy/helm/ib-exporter"

// renderChart gives the objects of a release by "Kind/name".
func renderChart(t *testing.T, chart string, args ...string) map[string]object {
	t.Helper()
	output := helm(t, append([]string{"template", "ib-exporter", chart, "--namespace=monitoring"}, args...)...)
	objects := map[string]object{}
	for decoder := yaml.NewDecoder(strings.NewReader(output)); ; {
		var next object
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			return objects
		}
		harness.Must(t, err)
		objects[next.Kind+"/"+next.Metadata.Name] = next
	}
}

func TestChartPassesLint(t *testing.T) {
	helm(t, "lint", "--strict", chart)
	helm(t, "lint", "--strict", chart, "--set", allOptions+",nodeProblemDetector.enabled=true")
}

func TestAPackagedChartHoldsTheShippedRulesAndDashboards(t *testing.T) {
	dir := t.TempDir()
	helm(t, "package", chart, "--destination", dir, "--version", "1.0.0")
	objects := renderChart(t, filepath.Join(dir, "ib-exporter-1.0.0.tgz"), "--set", allOptions)
	take := func(prefix, path string) object {
		key := prefix + strings.ReplaceAll(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_", "-")
		defer delete(objects, key)
		return objects[key]
	}
	for _, path := range shipped(t, "alerts/*.yml") {
		var want struct{ Groups []map[string]any }
		var got []map[string]any
		harness.Must(t, yaml.Unmarshal([]byte(read(t, harness.Root(t), path)), &want))
		groups := take("PrometheusRule/ib-exporter-", path).Spec.Groups
		harness.Must(t, groups.Decode(&got))
		if diff := cmp.Diff(want.Groups, got); diff != "" {
			t.Errorf("%s changes on its way through Helm:\n%s", path, diff)
		}
	}
	for _, path := range shipped(t, "dashboards/*.json") {
		if take("ConfigMap/ib-exporter-dashboard-", path).Data["ib-exporter-"+filepath.Base(path)] != read(t, harness.Root(t), path) {
			t.Errorf("%s changes on its way through Helm", path)
		}
	}
	want := "ConfigMap DaemonSet PodMonitor Secret Service"
	if got := strings.Join(slices.Sorted(maps.Keys(objects)), " "); strings.ReplaceAll(got, "/ib-exporter", "") != want {
		t.Errorf("the other objects are %s, want one each of %s", got, want)
	}
}

// TestTheExporterAcceptsWhatThePodGivesIt lays out the pod's volumes in a
// directory. --config.check looks up no name.
func TestTheExporterAcceptsWhatThePodGivesIt(t *testing.T) {
	objects := renderChart(t, chart, "--set", allOptions, "--set", "config.ports[0].device=mlx5_0,config.ports[0].rate_gbps=400")
	pod := objects["DaemonSet/ib-exporter"].Spec.Template.Spec
	if !pod.HostNetwork || objects["Service/ib-exporter"].Spec.ClusterIP != "None" {
		t.Error("want the host's network and a headless Service")
	}
	token, err := base64.StdEncoding.DecodeString(objects["Secret/ib-exporter"].Data["token"])
	harness.Must(t, err)
	volumes := map[string]map[string]string{"config": objects["ConfigMap/ib-exporter"].Data, "token": {"token": string(token)}}
	root, container := t.TempDir(), pod.Containers[0]
	for _, mount := range container.Mounts {
		harness.Must(t, os.MkdirAll(root+mount.Path, 0o755))
		for name, content := range volumes[mount.Name] {
			write(t, filepath.Join(root, mount.Path, name), content)
		}
	}
	args := []string{"--config.check"}
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer("=/", "="+root+"/", "$(NODE_NAME)", "gpu1").Replace(arg))
	}
	if output := run(t, "", harness.Binary(t), args...); !strings.Contains(output, "rules: 1") {
		t.Errorf("the config did not arrive: %s", output)
	}
	if !slices.Contains(args, "--collector.lldp") || !slices.Contains(args, "--probe.inhibit-dir="+root+"/run/ib_exporter-jobs") || !exists(t, root+"/run/ib_exporter-jobs") {
		t.Errorf("LLDP is off, or the jobs' directory is not named and mounted: %v", args)
	}
	if !slices.Contains(args, "--probe.peer-dns=ib-exporter.monitoring.svc.cluster.local:19316") {
		t.Errorf("peers are not found through the Service: %v", args)
	}
}

func TestThePodHasNoMorePrivilegeThanItsJobNeeds(t *testing.T) {
	rootWith := func(capabilities ...string) (s security) {
		s.Capabilities.Add = capabilities
		return s
	}
	for values, want := range map[string]security{
		"probes.enabled=false":                           {User: 65534, NonRoot: true},
		"probes.transport=tcp":                           {User: 65534, NonRoot: true},
		"probes.enabled=true":                            {Privileged: true},
		"probes.enabled=false,neighbor.enabled=true":     {Privileged: true},
		"probes.enabled=false,phy.enabled=true":          {Privileged: true},
		"devices.resource=rdma/shared":                   rootWith("IPC_LOCK"),
		"probes.enabled=false,lldp.enabled=true":         rootWith("NET_RAW"),
		"devices.resource=rdma/shared,lldp.enabled=true": rootWith("IPC_LOCK", "NET_RAW"),
		"lldp.enabled=true":                              {Privileged: true},
	} {
		container := renderChart(t, chart, "--set", values)["DaemonSet/ib-exporter"].Spec.Template.Spec.Containers[0]
		if diff := cmp.Diff(want, container.Security); diff != "" {
			t.Errorf("%s:\n%s", values, diff)
		}
		if asked := container.Resources.Limits["rdma/shared"] == "1"; asked != strings.HasPrefix(values, "devices") {
			t.Errorf("%s: the limits are %v", values, container.Resources.Limits)
		}
	}
}

func TestAPodThatOpensDevicesLeavesWhileTheirDriverIsReplaced(t *testing.T) {
	const gate = "{network.nvidia.com/operator.mofed.wait NotIn [true]}"
	const either = `affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms=[` +
		`{"matchExpressions":[{"key":"a","operator":"Exists"}]},{"matchExpressions":[{"key":"b","operator":"Exists"}]}]`
	for want, args := range map[string][]string{
		"[{[" + gate + "]}]": nil,
		"[{[{a Exists []} " + gate + "]} {[{b Exists []} " + gate + "]}]": {"--set-json", either},
		"[{[{a Exists []}]} {[{b Exists []}]}]":                           {"--set-json", either, "--set", "probes.transport=tcp"},
		"[]":                                                              {"--set", "probes.enabled=false"},
	} {
		pod := renderChart(t, chart, args...)["DaemonSet/ib-exporter"].Spec.Template.Spec
		if got := fmt.Sprint(pod.Affinity.Node.Required.Terms); got != want {
			t.Errorf("with %q: got %s, want %s", args, got, want)
		}
	}
}

func TestTheTokenComesFromValuesOrAnExistingSecret(t *testing.T) {
	const token = "a-token-for-the-helm-chart"
	given := renderChart(t, chart, "--set", "probes.token="+token)["Secret/ib-exporter"].Data["token"]
	if want := base64.StdEncoding.EncodeToString([]byte(token)); given != want {
		t.Errorf("the Secret holds %q, want %q", given, want)
	}
	output := helm(t, "template", chart, "--set", "probes.existingSecret=ours")
	if strings.Contains(output, "kind: Secret") || !strings.Contains(output, `secretName: "ours"`) {
		t.Errorf("want the existing Secret mounted and no other:\n%s", output)
	}
}
