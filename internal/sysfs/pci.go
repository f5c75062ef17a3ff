package sysfs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

func isFunction(dir string) bool { return pciAddress.MatchString(path.Base(dir)) }

// resolve is empty when name does not lead anywhere.
func (s *source) resolve(name string) string {
	resolved, err := tree.Resolve(s.tree, name)
	if err != nil || !s.exists(resolved) {
		return ""
	}
	return resolved
}

// linkName is the last element of a link's target, which need not exist. No
// link may lie on the way to dir.
func (s *source) linkName(dir, name string) string {
	target, err := s.tree.Readlink(dir + "/" + name)
	if err != nil {
		return ""
	}
	return text.Printable(path.Base(target))
}

// hopReader reads one PCIe link. Its limits do not change; what it trained to does.
type hopReader struct {
	dir     *directory
	outline host.PCIeHop
}

// hopsFrom lists the links between a function and the root. Directories
// alternate on the way up: an endpoint or a switch's upstream port, then the
// downstream or root port across the link. The step from there to the next
// upstream port is inside a switch.
func (s *source) hopsFrom(function string) (hops []hopReader) {
	for child := function; isFunction(child); child = path.Dir(path.Dir(child)) {
		hop := host.PCIeHop{Address: path.Base(child), Max: s.maxLink(child)}
		parent := path.Dir(child)
		if isFunction(parent) {
			hop.ParentAddress, hop.ParentMax = path.Base(parent), s.maxLink(parent)
		} else if child != function {
			break
		}
		hops = append(hops, hopReader{dir: s.directory(child), outline: hop})
		if !isFunction(parent) {
			break
		}
	}
	return hops
}

func (s *source) maxLink(function string) link.PCIe {
	return link.ParsePCIe(s.once(function+"/max_link_speed"), s.once(function+"/max_link_width"))
}

func (r hopReader) read() host.PCIeHop {
	r.dir.refresh()
	hop := r.outline
	hop.Current = link.ParsePCIe(r.dir.text("current_link_speed"), r.dir.text("current_link_width"))
	return hop
}

const busPath = "bus/pci/devices"

// busReader finds the network functions that show no RDMA device.
type busReader struct {
	*source
	// functions remembers what each address is.
	functions map[string]busFunction
}

type busFunction struct {
	// dir is empty unless it is a physical network function.
	dir        string
	infiniBand bool
}

func (r *busReader) unattached(devices []host.Device) (functions []host.Function) {
	attached := make(map[string]bool, len(devices))
	for i := range devices {
		attached[devices[i].PCIAddress] = true
	}
	addresses := r.list(busPath)
	if len(r.functions) > len(addresses) || r.functions == nil {
		r.functions = make(map[string]busFunction, len(addresses))
	}
	for _, address := range addresses {
		if attached[address] { // Its files are for its device's guard to read.
			continue
		}
		function, known := r.functions[address]
		if !known {
			function = r.classify(address)
			r.functions[address] = function
		}
		if function.dir == "" {
			continue
		}
		// The kernel removes this directory with its last device, and hides the
		// devices of other network namespaces, but not their verbs devices.
		names, err := r.tree.List(function.dir + "/infiniband")
		if len(names) == 0 {
			functions = append(functions, host.Function{
				Address: text.Printable(address), Driver: r.linkName(function.dir, "driver"),
				InfiniBand:       function.infiniBand,
				InOtherNamespace: err == nil && len(r.list(function.dir+"/infiniband_verbs")) > 0,
			})
		}
	}
	return slices.Clip(functions)
}

func (r *busReader) classify(address string) busFunction {
	const network, networkInfiniBand, serialInfiniBand = "0x02", "0x0207", "0x0c06"
	class := r.once(busPath + "/" + address + "/class")
	if !strings.HasPrefix(class, network) && !strings.HasPrefix(class, serialInfiniBand) {
		return busFunction{}
	}
	dir := r.resolve(busPath + "/" + address)
	if r.linkName(dir, "physfn") != "" {
		return busFunction{}
	}
	return busFunction{dir: dir, infiniBand: strings.HasPrefix(class, networkInfiniBand) || strings.HasPrefix(class, serialInfiniBand)}
}
