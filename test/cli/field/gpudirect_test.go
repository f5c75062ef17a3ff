package field

import (
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Both fixtures have two PCIe switches, each with a GPU and an adapter. These are the first one's functions.
const (
	redirecting = "acs-redirect"
	noPeermem   = "peermem-missing"

	firstRoot, firstSwitch    = "0000:15:01.0", "0000:16:00.0"
	gpuPort, adapterPort      = "0000:17:00.0", "0000:17:01.0"
	firstGPU, firstAdapter    = "0000:18:00.0", "0000:19:00.0"
	secondGPU, secondAdapter  = "0000:58:00.0", "0000:59:00.0"
	firstDirect, secondDirect = "0000:1a:00.0", "0000:5a:00.0"

	acsID, atsID = 0x0d, 0x0f
)

var (
	onFirst = []string{"gpudirect_degraded mlx5_0"}
	onBoth  = []string{"gpudirect_degraded mlx5_0", "gpudirect_degraded mlx5_1"}

	acsOff  = configs("config", configWith(acsID, 0))
	onGrace = set("pci*/*/vendor", "0x10de")
	inGuest = set("sys_vendor", "QEMU")
	// withoutRoot is what the kernel gives a reader that lacks CAP_SYS_ADMIN.
	withoutRoot = configs("config", configWith(acsID, 0x1d)[:64])
)

// configWith is a configuration space whose second extended capability has this control register.
func configWith(id, control uint16) string {
	data := make([]byte, 4096)
	copy(data[0x100:], "\x03\x00\x81\x14SERIALNO")
	binary.LittleEndian.PutUint16(data[0x148:], id)
	binary.LittleEndian.PutUint16(data[0x14e:], control)
	return string(data)
}

func configs(pattern, content string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		if matches(pattern, e.Path) {
			e.Text = content
		}
		return e, true
	}
}

func onBus(address, file string) string { return "bus/pci/devices/" + address + "/" + file }

func driverLink(name string) string { return "->drivers/" + name }

// gpuCase is a fixture with edits, and with more files as for the function with.
type gpuCase struct {
	edits        []edit
	files        []string
	raises, says []string
}

func runGPUCases(t *testing.T, base func(*testing.T, ...edit) *tree.Archive, cases map[string]gpuCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			newSite(t).seesTree(with(t, base(t, c.edits...), c.files...)).raises(c.raises...).says(c.says...)
		})
	}
}

func from(fixture string, first ...edit) func(*testing.T, ...edit) *tree.Archive {
	return func(t *testing.T, edits ...edit) *tree.Archive {
		return open(t, fixture, slices.Concat(first, edits)...)
	}
}

func TestACSRedirect(t *testing.T) {
	const processor = "devices/system/cpu/modalias"
	const x86 = "cpu:type:x86,ven0000fam0006mod009F:feature:,0000,009E"
	control := func(port string, bits uint16) edit { return configs(port+"/config", configWith(acsID, bits)) }
	ats := func(bits uint16) []string {
		return []string{onBus(firstAdapter, "config"), configWith(atsID, bits), onBus(secondAdapter, "config"), configWith(atsID, bits)}
	}
	silent := []string{"!ACS", "!IOMMU"}
	runGPUCases(t, from(redirecting), map[string]gpuCase{
		"as reported": {raises: onBoth, says: []string{gpuPort + " and " + adapterPort, "0000:57:00.0 and 0000:57:01.0", "WARNING"}},
		"requests, towards the GPU": {
			edits: []edit{acsOff, control(gpuPort, 1<<2)}, raises: onFirst, says: []string{"1 PCIe bridge (" + gpuPort + ")"},
		},
		"completions, towards the adapter": {edits: []edit{acsOff, control(adapterPort, 1<<3)}, raises: onFirst},
		"a processor without the flag":     {files: []string{processor, x86}, raises: onBoth},
		"a second GPU behind a switch of its own": {
			edits: []edit{acsOff, control(adapterPort, 0x1d)}, files: nestedGPU, raises: onFirst,
			says: []string{"1 PCIe bridge (" + adapterPort + ")", "GPUs 00000000:18:00.0 and 00000000:1D:00.0"},
		},
		"AMD's GPUs": {
			edits:  []edit{set("0000:?8:00.0/vendor", "0x1002"), set("0000:?8:00.0/class", "0x120000"), renamed("drivers/nvidia", "drivers/amdgpu")},
			raises: onBoth,
		},
		"Broadcom's adapters": {edits: []edit{renamed("mlx5_core", "bnxt_en"), set("0000:?9:00.0/vendor", "0x14e4")}, raises: onBoth},
		"ConnectX-8's switch": {
			edits: []edit{set("0000:?7:0?.0/vendor", "0x15b3"), set("0000:?7:0?.0/device", "0x197c")}, raises: onBoth, says: []string{"!Data Direct"},
		},
		"bit 6 for an adapter without ATS": {
			edits: []edit{acsOff, control(adapterPort, 0x5d)}, files: []string{onBus(firstAdapter, "config"), configWith(0, 0)}, raises: onFirst,
		},

		"off":                      {edits: []edit{acsOff}, says: []string{"!ACS", "The IOMMU translates"}},
		"off, and passing through": {edits: []edit{acsOff, set("type", "identity")}, says: silent},
		"off, with no IOMMU":       {edits: []edit{acsOff, without("iommu_group")}, says: silent},
		"bits 0 and 4":             {edits: []edit{control("*", 0x11)}},
		"on the root port only":    {edits: []edit{acsOff}, files: []string{onBus(firstRoot, "config"), configWith(acsID, 0x1d)}},
		"below the shared switch":  {edits: []edit{acsOff}, files: nestedGPU},
		"with ATS":                 {edits: []edit{control("*", 0x5d)}, files: ats(0x8000), says: []string{"!ACS"}},
		"with ATS that is off":     {files: ats(0), says: []string{"ATS is offered but off"}},
		"in a guest":               {edits: []edit{inGuest}, says: silent},
		"in a guest that hides":    {files: []string{processor, x86 + ",009F"}, says: silent},
		"with no DMI":              {edits: []edit{without("class/dmi")}, says: silent},
		"on Grace":                 {edits: []edit{onGrace}, says: silent},
		"on another Arm":           {files: []string{processor, "cpu:type:aarch64:feature:,0000"}, says: silent},
		"a GPU for a guest":        {edits: []edit{passedThrough(secondGPU)}, says: silent},
		"an adapter for a guest":   {edits: []edit{passedThrough(secondAdapter), without(secondAdapter + "/infiniband")}, says: silent},
		"a disk for a guest":       {files: []string{"bus/pci/drivers/vfio-pci/0000:c1:00.0", ""}, says: silent},
		"virtual functions":        {files: []string{onBus(secondAdapter, "sriov_numvfs"), "8"}, says: silent},
		"GPUs without a driver":    {edits: []edit{without("drivers/nvidia")}, says: silent},
		"GPUs on nouveau":          {edits: []edit{renamed("drivers/nvidia", "drivers/nouveau")}, says: silent},
		"no switch in common":      {edits: apart, says: []string{"!ACS"}},
		"without root":             {edits: []edit{withoutRoot}, says: []string{"ACS could not be read", "sudo ib_exporter check"}},
		"a read that is refused":   {edits: []edit{fail("config", syscall.EPERM)}, says: []string{"ACS could not be read"}},
	})
}

// nestedGPU is on a card with a switch of its own, whose port redirects.
var nestedGPU = func() []string {
	const port = "devices/pci0000:15/0000:15:01.0/0000:16:00.0/0000:17:02.0/0000:1b:00.0/0000:1c:00.0"
	const gpu = port + "/0000:1d:00.0"
	return []string{
		"bus/pci/devices/0000:1c:00.0", "->../../../" + port, port + "/config", configWith(acsID, 0x1d),
		"bus/pci/devices/0000:1d:00.0", "->../../../" + gpu, gpu + "/class", "0x120000", gpu + "/vendor", "0x1002",
		gpu + "/device", "0x74a1", gpu + "/driver", driverLink("amdgpu"),
	}
}()

// apart moves each GPU to a root port of its own.
var apart = []edit{
	movedGPU("0000:15:01.0/0000:16:00.0/0000:17:00.0", "0000:15:02.0"),
	movedGPU("0000:55:01.0/0000:56:00.0/0000:57:00.0", "0000:55:02.0"),
}

// movedGPU makes a root port of a GPU's port. Their links keep only their last name, since their depth changes.
func movedGPU(from, to string) edit {
	return func(e tree.Entry) (tree.Entry, bool) {
		if e.Kind == tree.Link && strings.Contains(e.Path, from) {
			e.Text = path.Base(e.Text)
		}
		e, _ = renamed(from, to)(e)
		return renamed(path.Base(from), path.Base(to))(e)
	}
}

func TestWhatIsKnownOfACSIsExported(t *testing.T) {
	const acs, problem = "ib_gpudirect_acs_info", "problem=gpudirect_degraded"
	s := newSite(t).sees(redirecting).serves(1, acs, "device=mlx5_0", "state=redirected")
	s.sees(redirecting, acsOff).serves(1, acs, "device=mlx5_0", "state=direct").serves(0, "ib_problem", "device=mlx5_0", problem)
	s.sees(redirecting, withoutRoot).serves(1, acs, "device=mlx5_0", "state=unknown")
	if passed := s.metrics.Select("ib_problem", problem); len(passed) > 0 {
		t.Errorf("a check that could not be made has passed: %v", passed)
	}
}

func TestThePeerMemoryClient(t *testing.T) {
	silent := []string{"!peermem"}
	runGPUCases(t, from(noPeermem), map[string]gpuCase{
		"as reported":   {raises: onBoth, says: []string{"modprobe nvidia_peermem"}},
		"without root":  {edits: []edit{withoutRoot}, raises: onBoth},
		"in a guest":    {edits: []edit{inGuest}, raises: onBoth},
		"another taint": {edits: []edit{set("taint", "PO")}, raises: onBoth},

		"from a driver container": {files: []string{"module/nvidia_peermem/version", "550"}, says: silent},
		"nv_mem":                  {files: []string{"kernel/mm/memory_peers/nv_mem/version", "1.1"}, says: silent},
		"nv_mem_nc":               {files: []string{"kernel/mm/memory_peers/nv_mem_nc/version", "1.1"}, says: silent},
		"the open module":         {edits: []edit{set("taint", "OE")}, says: silent},
		"a taint that is unknown": {edits: []edit{without("taint")}, says: silent},
		"AMD's GPUs":              {edits: []edit{set("0000:?8:00.0/vendor", "0x1002"), renamed("drivers/nvidia", "drivers/amdgpu")}, says: silent},
		"EFA":                     {edits: []edit{renamed("mlx5_core", "efa")}, says: silent},
		"a spare adapter":         {edits: down("mlx5_1/ports/1"), raises: onFirst},
		"no switch in common":     {edits: apart, says: []string{"GPUDirect RDMA cannot work on mlx5_0 and mlx5_1"}},
	})
	t.Run("the service sees it mended", func(t *testing.T) {
		newSite(t).sees(noPeermem, withoutRoot).raises(onBoth...).sees(redirecting, withoutRoot).raises()
	})
	t.Run("during a boot", func(t *testing.T) {
		booting := node.Evidence{Host: newSite(t).sees(noPeermem).status.Host, Booting: true, Allows: func(string) bool { return true }}
		if verdict, _ := new(node.History).Assess(&booting); len(verdict.Problems) > 0 {
			t.Error(verdict.Problems)
		}
	})
}

func TestTheOffSwitchOfGPUDirect(t *testing.T) {
	newSite(t).configure("ports: [{ignore_problems: [gpudirect_degraded]}]").sees(redirecting).raises().says("!IOMMU")
	newSite(t).configure("ports: [{device: mlx5_1, ignore_problems: [gpudirect_degraded]}]").sees(noPeermem).raises(onFirst...)
}

func TestANarrowGPULink(t *testing.T) {
	narrow := set(firstGPU+"/current_link_width", "8")
	slow := set(firstGPU+"/current_link_speed", "2.5 GT/s PCIe")
	silent := []string{"!PCIe link"}
	runGPUCases(t, from(redirecting, acsOff), map[string]gpuCase{
		"at full speed":       {edits: []edit{narrow}, raises: onFirst, says: []string{"GPU 00000000:18:00.0", "is x8"}},
		"without root":        {edits: []edit{narrow, withoutRoot}, raises: onFirst},
		"on a root port":      {edits: append([]edit{narrow}, apart...), raises: onFirst},
		"idle":                {edits: []edit{narrow, slow}, says: []string{"look again under load"}},
		"only slow":           {edits: []edit{slow}, says: silent},
		"asleep":              {edits: []edit{narrow}, files: []string{onBus(firstGPU, "power/runtime_status"), "suspended"}, says: silent},
		"in a narrow slot":    {edits: []edit{narrow, set(gpuPort+"/max_link_width", "8")}, says: silent},
		"like its sibling":    {edits: []edit{set("0000:?8:00.0/current_link_width", "8")}, says: silent},
		"of another model":    {edits: []edit{narrow, set(secondGPU+"/device", "0x26b9")}, says: silent},
		"on Grace":            {edits: slices.Concat(apart, []edit{narrow, onGrace}), says: silent},
		"in a guest":          {edits: []edit{narrow, inGuest}, says: []string{"!is x8"}},
		"the switch's uplink": {edits: []edit{set(firstSwitch+"/current_link_width", "8")}, raises: []string{"pcie_degraded mlx5_0"}},
	})
	t.Run("stays open between jobs", func(t *testing.T) {
		newSite(t).sees(redirecting, acsOff, narrow).sees(redirecting, acsOff, narrow, slow).raises(onFirst...).
			sees(redirecting, acsOff, slow).raises()
	})
	t.Run("an idle GPU keeps no other fault open", func(t *testing.T) {
		newSite(t).sees(redirecting, narrow, slow).raises(onBoth...).sees(redirecting, acsOff, narrow, slow).raises()
	})
}

func TestMaxReadRequestIsOnlyANote(t *testing.T) {
	config := func(deviceControl string) string {
		data := []byte(configWith(0, 0))
		data[0x34] = 0x60
		copy(data[0x60:], "\x10\x00\x02\x00\x00\x00\x00\x00"+deviceControl)
		return string(data)
	}
	adapters := func(first, second string) []string {
		return []string{onBus(firstAdapter, "config"), config(first), onBus(secondAdapter, "config"), config(second)}
	}
	runGPUCases(t, from(redirecting, acsOff), map[string]gpuCase{
		"unlike":           {files: adapters("\x10\x20", "\x10\x50"), says: []string{"MaxReadRequest is 512 bytes on mlx5_0, and 4096"}},
		"small everywhere": {files: adapters("\x10\x20", "\x10\x20"), says: []string{"!MaxReadRequest"}},
		"relaxed ordering": {files: adapters("\x00\x50", "\x10\x50"), says: []string{"!MaxReadRequest", "!ordering"}},
	})
}

// dataDirect is a Grace host with ACS on, and a Data Direct function in each GPU's switch and IOMMU group.
func dataDirect(t *testing.T, edits ...edit) *tree.Archive {
	files := open(t, redirecting, onGrace)
	for bus, group := range map[int]string{1: "20", 5: "22"} {
		port := fmt.Sprintf("devices/pci0000:%[1]d5/0000:%[1]d5:01.0/0000:%[1]d6:00.0/0000:%[1]d7:02.0", bus)
		function := fmt.Sprintf("%s/0000:%da:00.0", port, bus)
		for _, dir := range []string{port, function} {
			with(t, files, dir+"/current_link_speed", "64.0 GT/s PCIe", dir+"/max_link_speed", "64.0 GT/s PCIe",
				dir+"/current_link_width", "16", dir+"/max_link_width", "16")
		}
		with(t, files, "bus/pci/devices/"+path.Base(function), "->../../../"+function, function+"/class", "0x080100",
			function+"/vendor", "0x15b3", function+"/device", "0x2100", function+"/driver", driverLink("mlx5_ib"),
			function+"/iommu_group", "->../../../../../../kernel/iommu_groups/"+group)
	}
	return edited(t, files, edits...)
}

func TestDataDirect(t *testing.T) {
	ownGroup := []string{onBus(firstDirect, "iommu_group"), "->../../../../../../kernel/iommu_groups/21"}
	silent := []string{"!Data Direct", "!ACS", "!IOMMU"}
	runGPUCases(t, dataDirect, map[string]gpuCase{
		"as prescribed":      {says: silent},
		"of a network class": {edits: []edit{set("0000:?a:00.0/class", "0x020700")}, says: silent},
		"never seen":         {edits: []edit{without("a:00.0")}, says: silent},
		"with no IOMMU":      {edits: []edit{without("iommu_group")}, says: silent},
		"unbound":            {edits: []edit{without("mlx5_ib")}, says: []string{"Linux 6.12"}},
		"in another group":   {files: ownGroup, raises: onFirst, says: []string{firstDirect + " is in IOMMU group 21", "rdma_topo"}},
		"without root":       {edits: []edit{withoutRoot}, files: ownGroup, raises: onFirst},
		"with the override":  {files: append([]string{tree.TopologyOverrideFile, "1"}, ownGroup...), says: []string{"GrdmaPciTopoCheckOverride"}},
		"the override at 0":  {files: append([]string{tree.TopologyOverrideFile, "0"}, ownGroup...), raises: onFirst},
		"in a guest":         {edits: []edit{inGuest}, files: ownGroup, says: silent},
		"on x86":             {edits: []edit{set("pci*/*/vendor", "0x8086"), acsOff}, files: ownGroup, says: []string{"!Data Direct"}},
		"narrow":             {edits: []edit{set(firstDirect+"/current_link_width", "8")}, raises: onFirst, says: []string{"is x8"}},
	})
	t.Run("vanished", func(t *testing.T) {
		s := newSite(t).seesTree(dataDirect(t)).seesTree(dataDirect(t, without(firstDirect))).raises(onFirst...).
			says(firstDirect+" beside GPU 00000000:18:00.0 is gone", "forget --missing").
			seesTree(dataDirect(t)).raises().seesTree(dataDirect(t, without("a:00.0"))).raises(onBoth...)
		s.store.Update(func(memory *state.Memory) bool {
			(&state.Forgetting{Missing: true}).Apply(memory)
			return true
		})
		s.seesTree(dataDirect(t, without("a:00.0"))).raises()
	})
	t.Run("vanished while a container has an adapter", func(t *testing.T) {
		lent := dataDirect(t, without(firstDirect), without(secondAdapter+"/infiniband/mlx5_1"))
		newSite(t).seesTree(dataDirect(t)).seesTree(lent).raises(onFirst...)
	})
	t.Run("numbered anew", func(t *testing.T) {
		newSite(t).seesTree(dataDirect(t)).seesTree(dataDirect(t, renamed(secondDirect, "0000:5b:00.0"))).raises()
	})
	t.Run("gone with its adapter", func(t *testing.T) {
		newSite(t).seesTree(dataDirect(t)).seesTree(dataDirect(t, without(firstDirect), without(firstAdapter))).raises("device_missing mlx5_0")
	})
}

func TestASnapshotReplaysThePathsFromTheGPUs(t *testing.T) {
	for name, files := range map[string]*tree.Archive{
		"ACS":         open(t, redirecting, configs("config", configWith(acsID, 0x1d))),
		"peer memory": open(t, noPeermem, withoutRoot),
		"Data Direct": dataDirect(t, set(secondDirect+"/current_link_width", "4")),
	} {
		for _, anonymous := range []bool{false, true} {
			data, err := snapshot.Take(t.Context(), files, snapshot.Options{Allows: func(string) bool { return true }, Anonymize: anonymous})
			harness.Must(t, err)
			replay, err := tree.ParseArchive(data)
			harness.Must(t, err)
			want, got := newSite(t).seesTree(files).status.Verdict, newSite(t).seesTree(replay).status.Verdict
			words := func(verdict *node.Verdict) string {
				return fmt.Sprint(verdict.Problems, verdict.GPUDirect.Notes())
			}
			if len(want.Problems) == 0 || words(&got) != words(&want) {
				t.Errorf("%s replays as %s, want %s", name, words(&got), words(&want))
			}
			if anonymous && strings.Contains(string(data), "SERIALNO") {
				t.Errorf("%s: an anonymous snapshot has a serial number", name)
			}
		}
	}
}
