package sysfs

import (
	"path"
	"regexp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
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
			hop.ParentAddress = path.Base(parent)
			hop.ParentMax = s.maxLink(parent)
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
