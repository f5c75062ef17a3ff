//go:build lab

package lab

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// switchedMachine boots testdata/gpu-path, and returns what each of its steps printed.
// It passes for bare metal. QEMU's downstream ports lack ACS, so root ports stand in for them.
func switchedMachine(t *testing.T, initramfs, kernelArguments, cardOptions string) map[string]string {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	printed, err := exec.CommandContext(ctx, harness.Tool(t, "qemu-system-x86_64", "qemu-system-x86"),
		"-accel", "tcg", "-cpu", "max,hypervisor=off", "-m", "512", "-M", "q35",
		"-smbios", "type=1,manufacturer=Example,product=Node",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", filepath.Join(kernel(t), "vmlinuz"), "-initrd", initramfs,
		"-append", "console=ttyS0 quiet panic=-1 mitigations=off rdinit=/bin/gpu-path "+kernelArguments,
		"-device", "intel-iommu,device-iotlb=on",
		"-device", "pcie-root-port,id=root,addr=2,chassis=1", "-device", "x3130-upstream,id=switch,bus=root",
		"-device", "pcie-root-port,id=gpu,bus=switch,addr=0,chassis=2", "-device", "virtio-gpu-pci,bus=gpu",
		"-device", "pcie-root-port,id=card,bus=switch,addr=1,chassis=3",
		"-device", "virtio-net-pci,bus=card,iommu_platform=on,romfile="+cardOptions).CombinedOutput()
	steps := map[string]string{}
	for _, step := range strings.Split(strings.Join(strings.Fields(string(printed)), " "), "=== ")[1:] {
		name, words, _ := strings.Cut(step, " ")
		steps[name] = words
	}
	if _, ended := steps["end"]; err != nil || !ended {
		t.Fatalf("the machine did not finish: %v\n%s", err, printed)
	}
	return steps
}

func TestACSAndTheIOMMUAsTheKernelShowsThem(t *testing.T) {
	const (
		redirect   = "ACS redirect is on at 2 PCIe bridges (0000:02:00.0 and 0000:02:01.0)"
		unread     = "ACS could not be read"
		translates = "The IOMMU translates"
	)
	initramfs := image(t, kernel(t), filepath.Join(harness.Root(t), "test/lab/testdata/gpu-path"))
	for name, c := range map[string]struct {
		kernel, card string
		// says has what each step says, of the three.
		says map[string][]string
	}{
		"passing through": {"intel_iommu=on iommu=pt", "", map[string][]string{
			"root": {redirect}, "user": {unread}, "cleared": nil, "replay": {redirect},
		}},
		"translating, with ATS": {"intel_iommu=on", ",ats=on", map[string][]string{
			"root": {translates}, "user": {unread, translates}, "cleared": {translates}, "replay": {translates},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			steps := switchedMachine(t, initramfs, c.kernel, c.card)
			for step, want := range c.says {
				var got []string
				for _, words := range []string{redirect, unread, translates} {
					if strings.Contains(steps[step], words) {
						got = append(got, words)
					}
				}
				level := "OK:"
				if slices.Contains(want, redirect) {
					level = "WARNING:"
				}
				if !slices.Equal(got, want) || !strings.HasPrefix(steps[step], level) {
					t.Errorf("%s says %q, want %s %q: %s", step, got, level, want, steps[step])
				}
			}
		})
	}
}
