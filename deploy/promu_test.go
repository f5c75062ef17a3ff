// Package deploy_test checks that the files which describe a release agree.
package deploy_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

type promu struct {
	Go struct {
		Version string
		Cgo     bool
	}
	Repository struct{ Path string }
	Build      struct {
		Binaries       []struct{ Name, Path string }
		Flags, Ldflags string
	}
	Tarball    struct{ Files []string }
	Crossbuild struct{ Platforms []string }
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(content)
}

func readPromu(t *testing.T) (config promu) {
	t.Helper()
	harness.Must(t, yaml.Unmarshal([]byte(read(t, "../.promu.yml")), &config))
	return config
}

// runMake runs the Makefile with its own defaults, whatever a calling make set.
func runMake(t *testing.T, args ...string) []string {
	t.Helper()
	command := exec.Command("make", append([]string{"--silent", "-C", ".."}, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, err := command.Output()
	harness.Must(t, err)
	return strings.Fields(string(output))
}

func makeVariable(t *testing.T, name string) []string {
	t.Helper()
	return runMake(t, "--eval", "show: ; @echo $("+name+")", "show")
}

func agree[T any](t *testing.T, what string, a, b T) {
	t.Helper()
	if diff := cmp.Diff(a, b); diff != "" {
		t.Errorf("%s disagree:\n%s", what, diff)
	}
}

func TestPromuBuildsWhatMakeBuilds(t *testing.T) {
	config := readPromu(t)
	stamps := map[string]string{"Version": "1.2.3", "Revision": "abc", "Branch": "topic"}
	// date keeps the layout, which is the Makefile's format applied to Go's reference time.
	ldflags, err := template.New("").Funcs(template.FuncMap{"date": func(layout string) string { return layout }}).Parse(config.Build.Ldflags)
	harness.Must(t, err)
	var flags strings.Builder
	harness.Must(t, ldflags.Execute(&flags, stamps))
	binary := config.Build.Binaries[0]
	want := "go build " + config.Build.Flags + " -ldflags '" + strings.TrimSpace(flags.String()) + "' -o " + binary.Name + " " + binary.Path

	args := []string{"--dry-run", "build"}
	for name, value := range stamps {
		args = append(args, strings.ToUpper(name)+"="+value)
	}
	got := strings.Join(runMake(t, args...), " ")
	got = regexp.MustCompile(`\d{8}-\d\d:\d\d:\d\d`).ReplaceAllString(got, "20060102-15:04:05")
	agree(t, "build commands", strings.Fields(got), strings.Fields(want))
	agree(t, "cgo settings", makeVariable(t, "CGO_ENABLED")[0] == "1", config.Go.Cgo)
}

func TestPromuReleasesWhatMakeReleases(t *testing.T) {
	config := readPromu(t)
	var platforms []string
	for _, arch := range makeVariable(t, "ARCHES") {
		platforms = append(platforms, "linux/"+arch)
	}
	agree(t, "platforms", platforms, config.Crossbuild.Platforms)
	agree(t, "tarball files", makeVariable(t, "DIST_FILES"), config.Tarball.Files)
}

func TestVersionsAgree(t *testing.T) {
	find := func(path, pattern string) string {
		match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(read(t, path))
		if match == nil {
			t.Fatalf("%s has no %s", path, pattern)
		}
		return match[1]
	}
	config, goVersion := readPromu(t), find("../go.mod", `^go (\d+\.\d+)`)
	agree(t, "module paths", find("../go.mod", `^module (.+)`), config.Repository.Path)
	agree(t, "Go versions of go.mod and .promu.yml", goVersion, config.Go.Version)
	agree(t, "Go versions of go.mod and the Dockerfile", goVersion, find("Dockerfile", `golang:([\d.]+)`))
	agree(t, "VERSION and the chart's appVersion", find("../VERSION", `(.+)`), find("helm/ib-exporter/Chart.yaml", `^appVersion: (.+)`))
}

// Debian 12 has rdma-core 44, which does not know Broadcom's Thor 2.
func TestImageHasRecentProviders(t *testing.T) {
	dockerfile, err := os.ReadFile("Dockerfile")
	if err != nil || !regexp.MustCompile(`(?m)^FROM debian:(trixie|forky)-slim$`).Match(dockerfile) {
		t.Errorf("the image must build on Debian 13 or later; error %v", err)
	}
}
