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
	Binary   map[string]string `yaml:"binaryData"`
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
	PriorityClass string `yaml:"priorityClassName"`
	HostNetwork   bool   `yaml:"hostNetwork"`
	HostPID       bool   `yaml:"hostPID"`
	Affinity      struct {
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
		Image     string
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
	want := "ConfigMap DaemonSet DaemonSet-wait PodMonitor Secret Service"
	if got := strings.Join(slices.Sorted(maps.Keys(objects)), " "); strings.ReplaceAll(got, "/ib-exporter", "") != want {
		t.Errorf("the other objects are %s, want one each of %s", got, want)
	}
}

// checkFlags lays out the pod's volumes in a directory, and gives the exporter the first container's flags.
// --config.check looks up no name.
func checkFlags(t *testing.T, objects map[string]object, daemonSet string) (root, output string) {
	t.Helper()
	root, container := t.TempDir(), objects["DaemonSet/"+daemonSet].Spec.Template.Spec.Containers[0]
	for _, mount := range container.Mounts {
		harness.Must(t, os.MkdirAll(root+mount.Path, 0o755))
	}
	config := objects["ConfigMap/ib-exporter"]
	write(t, root+"/etc/ib_exporter/config.yml", config.Data["config.yml"])
	for _, files := range []map[string]string{config.Binary, objects["Secret/ib-exporter"].Data} {
		for name, encoded := range files {
			content, err := base64.StdEncoding.DecodeString(encoded)
			harness.Must(t, err)
			write(t, root+"/etc/ib_exporter/"+name, string(content))
		}
	}
	args := []string{"--config.check"}
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer("=/", "="+root+"/", "$(NODE_NAME)", "gpu1").Replace(arg))
	}
	return root, run(t, "", harness.Binary(t), args...)
}

func TestTheExporterAcceptsWhatThePodGivesIt(t *testing.T) {
	const names = "\ufeff0x0002c90300000200 \"leaf-1\"\r\n"
	namesPath := filepath.Join(t.TempDir(), "names")
	write(t, namesPath, names)
	objects := renderChart(t, chart, "--set", allOptions, "--set-file", "files.names="+namesPath,
		"--set", "config.ports[0].device=mlx5_0,config.ports[0].rate_gbps=400",
		"--set", "sweeper.nodes={admin1},sweeper.extraArgs={--fabric.node-name-map=/etc/ib_exporter/names}")
	if objects["Service/ib-exporter"].Spec.ClusterIP != "None" {
		t.Error("want a headless Service")
	}
	for daemonSet, sweeps := range map[string]bool{"ib-exporter": false, "ib-exporter-sweeper": true} {
		root, output := checkFlags(t, objects, daemonSet)
		if !strings.Contains(output, "rules: 1") || read(t, root, "etc/ib_exporter/names") != names {
			t.Errorf("%s: a file did not arrive: %s", daemonSet, output)
		}
		pod := objects["DaemonSet/"+daemonSet].Spec.Template.Spec
		if !pod.HostNetwork || !pod.HostPID || !exists(t, root+"/run/ib_exporter-jobs") {
			t.Errorf("%s lacks the host's network, its processes or the jobs' directory", daemonSet)
		}
		for flag, wanted := range map[string]bool{
			"--collector.fabric":                                              sweeps,
			"--collector.lldp":                                                true,
			"--probe.inhibit-dir=/run/ib_exporter-jobs":                       true,
			"--probe.token-file=/etc/ib_exporter/token":                       true,
			"--probe.peer-dns=ib-exporter.monitoring.svc.cluster.local:19316": true,
		} {
			if args := pod.Containers[0].Args; slices.Contains(args, flag) != wanted {
				t.Errorf("%s: want %s to be %t in %q", daemonSet, flag, wanted, args)
			}
		}
	}
}

func TestOneValueTurnsDrainingOn(t *testing.T) {
	if containers := renderChart(t, chart)["DaemonSet/ib-exporter"].Spec.Template.Spec.Containers; len(containers) != 1 {
		t.Fatalf("by default the pod has %d containers", len(containers))
	}
	objects := renderChart(t, chart, "--set", "drain.enabled=true,drain.maxDrained=0,drain.resumeAfter=never")
	containers := objects["DaemonSet/ib-exporter"].Spec.Template.Spec.Containers
	exporter, drain := containers[0], containers[1]
	if drain.Security.User != exporter.Security.User || !slices.Contains(drain.Args, "--max-drained=0") {
		t.Errorf("drain cannot open the exporter's socket, or has lost its limit: %+v", drain)
	}
	// --config.check contacts no one.
	run(t, "", harness.Binary(t), append(drain.Args, "--config.check", "--kubernetes.url=https://127.0.0.1")...)
}

func TestAPodWithoutDevicesDoesNotJudgeVerbs(t *testing.T) {
	for transport, judges := range map[string]bool{"rdma": true, "tcp": false} {
		objects := renderChart(t, chart, "--set", "probes.transport="+transport)
		checkFlags(t, objects, "ib-exporter")
		args := objects["DaemonSet/ib-exporter"].Spec.Template.Spec.Containers[0].Args
		if slices.Contains(args, "--no-collector.readiness") == judges {
			t.Errorf("%s: the flags are %q", transport, args)
		}
	}
}

func TestAMistypedValueIsRefused(t *testing.T) {
	for value, named := range map[string]string{
		"drian.enabled=true":                                  "drian",
		"drain.enable=true":                                   "enable",
		"drain.enabled=yes":                                   "enabled",
		"drain.maxDrained=150%":                               "maxDrained",
		"drain.resumeAfter=soon":                              "resumeAfter",
		"podMonitor.label.release=a":                          "label",
		"podMonitor.enabled=on":                               "enabled",
		"image.repo=a":                                        "repo",
		"devices.resource=shared":                             "resource",
		"resources.limit.memory=1Gi":                          "limit",
		"sweeper.nodes=admin1":                                "nodes",
		"files.token=a":                                       "token",
		"drain.enabled=true,nodeProblemDetector.enabled=true": "enable only one",
	} {
		command := exec.Command("helm", "template", filepath.Join(harness.Root(t), chart), "--set", value)
		output, err := command.CombinedOutput()
		if _, refusal, _ := strings.Cut(string(output), "Error:"); err == nil || !strings.Contains(refusal, named) {
			t.Errorf("%s: want a refusal that names %q, got %v: %s", value, named, err, refusal)
		}
	}
}

// Otherwise a pod that waits for room would take the exporter's place, and the node would be no target.
func TestTheStandInHasTheExportersPriority(t *testing.T) {
	pod := renderChart(t, chart, "--set", "priorityClassName=high")["DaemonSet/ib-exporter-wait"].Spec.Template.Spec
	if pod.PriorityClass != "high" {
		t.Errorf("its priority class is %q", pod.PriorityClass)
	}
}

func TestATagOfDigitsIsExactOrRefused(t *testing.T) {
	for flag, tag := range map[string]string{"--set": "20270102", "--set-string": "1.10"} {
		pod := renderChart(t, chart, flag, "image.tag="+tag)["DaemonSet/ib-exporter"].Spec.Template.Spec
		if got := pod.Containers[0].Image; got != "ib_exporter:"+tag {
			t.Errorf("%s %s gives the image %s", flag, tag, got)
		}
	}
	values := filepath.Join(t.TempDir(), "values.yaml")
	for _, tag := range []string{"1.10", "20270102", "0123"} {
		write(t, values, "image: {tag: "+tag+"}")
		output, err := exec.Command("helm", "template", filepath.Join(harness.Root(t), chart), "--values", values).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "image.tag is a number") {
			t.Errorf("%s: want a refusal, got %v", tag, err)
		}
	}
}

// An upgrade with --reuse-values has none of the sections that were added since.
func TestTheChartNeedsNoneOfItsNewerValues(t *testing.T) {
	renderChart(t, chart, "--set", allOptions, "--set", "inspectCluster=null,findJobs=null,files=null,sweeper=null,"+
		"drain=null,adapterLabels=null,alertmanagerConfig=null,phy.fwctl=null,extraVolumes=null,extraVolumeMounts=null")
}

func TestThePodHasNoMorePrivilegeThanItsJobNeeds(t *testing.T) {
	rootWith := func(capabilities ...string) (s security) {
		s.Capabilities.Add = capabilities
		return s
	}
	for values, want := range map[string]security{
		"probes.enabled=false":                                         {User: 65534, NonRoot: true},
		"probes.transport=tcp":                                         {User: 65534, NonRoot: true},
		"probes.enabled=true":                                          {Privileged: true},
		"probes.enabled=false,neighbor.enabled=true":                   {Privileged: true},
		"probes.enabled=false,phy.enabled=true":                        {Privileged: true},
		"devices.resource=rdma/shared":                                 rootWith("IPC_LOCK"),
		"probes.enabled=false,lldp.enabled=true":                       rootWith("NET_RAW"),
		"devices.resource=rdma/shared,lldp.enabled=true":               rootWith("IPC_LOCK", "NET_RAW"),
		"devices.resource=rdma/shared,phy.enabled=true":                rootWith("IPC_LOCK", "NET_ADMIN"),
		"devices.resource=rdma/shared,phy.enabled=true,phy.fwctl=true": {Privileged: true},
		"lldp.enabled=true":                                            {Privileged: true},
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
		"[{[" + gate + "]}]": {"--set", "adapterLabels=null"},
		"[{[{a Exists []} " + gate + "]} {[{b Exists []} " + gate + "]}]": {"--set-json", either},
		"[{[{a Exists []}]} {[{b Exists []}]}]":                           {"--set-json", either, "--set", "probes.transport=tcp"},
		"[]":                                                              {"--set", "probes.enabled=false,adapterLabels=null"},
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
	if strings.Contains(output, "kind: Secret") || !strings.Contains(output, `secret: {name: "ours"`) {
		t.Errorf("want the existing Secret mounted and no other:\n%s", output)
	}
}
