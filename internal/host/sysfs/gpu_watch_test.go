package sysfs

import (
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

const redirectingPort = "0000:17:00.0"

func pathsOf(t *testing.T, reader *Reader) *host.GPUPaths {
	t.Helper()
	reading, err := reader.Read(t.Context(), Everything)
	harness.Must(t, err)
	synctest.Wait()
	return reading.GPUPaths
}

func TestOnlyTheFirstScrapeReadsThePathsFromTheGPUs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, reader := spyOn(t, harness.Fixture(t, "field/acs-redirect"))
		if !pathsOf(t, reader).SwitchPorts[redirectingPort].ACS.Redirects() {
			t.Fatal("the first reading lacks ACS")
		}
		before := maps.Clone(spy.reads)
		time.Sleep(slowInterval - time.Second)
		pathsOf(t, reader)
		for name, count := range spy.reads {
			isOfAPath := strings.Contains(name, "0000:18:00.0") || strings.HasSuffix(name, "/config") ||
				strings.Contains(name, "nvidia") || strings.Contains(name, "iommu")
			if isOfAPath && count != before[name] {
				t.Errorf("%s was read again", name)
			}
		}
	})
}

func TestARepairOfACSShowsAndIsThenNotReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const config = busPath + "/" + redirectingPort + "/config"
		spy, reader := spyOn(t, harness.Fixture(t, "field/acs-redirect"))
		pathsOf(t, reader)
		harness.Must(t, spy.Tree.(*tree.Archive).Add(tree.Entry{Path: config, Kind: tree.Value, Text: string(make([]byte, 4096))}))
		for range 10 {
			time.Sleep(slowInterval)
			pathsOf(t, reader)
		}
		if port := pathsOf(t, reader).SwitchPorts[redirectingPort]; !port.Whole || port.ACS.Redirects() || spy.reads[config] != 2 {
			t.Errorf("%+v, after %d reads", port, spy.reads[config])
		}
	})
}

func TestAGPUThatHangsDelaysOneScrapeAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, reader := spyOn(t, harness.Fixture(t, "field/acs-redirect"))
		release := make(chan struct{})
		spy.holdUntil("0000:18:00.0/current_link_width", release)
		started := time.Now()
		for range 3 {
			if pathsOf(t, reader) != nil {
				t.Error("a reading that is stuck has a result")
			}
		}
		if took := time.Since(started); took != Patience {
			t.Errorf("three scrapes took %s", took)
		}
		close(release)
		synctest.Wait()
		if pathsOf(t, reader) == nil {
			t.Error("the paths are still unknown")
		}
	})
}

func TestAPeerMemoryClientThatLoadsLateSoonShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy, reader := spyOn(t, harness.Fixture(t, "field/peermem-missing"))
		if !pathsOf(t, reader).NVIDIA.LacksPeerClient() {
			t.Fatal("the host has a client already")
		}
		harness.Must(t, spy.Tree.(*tree.Archive).Add(tree.Entry{Path: "module/nvidia_peermem"}))
		time.Sleep(10 * time.Second)
		pathsOf(t, reader)
		if pathsOf(t, reader).NVIDIA.LacksPeerClient() {
			t.Error("the client is not seen")
		}
	})
}
