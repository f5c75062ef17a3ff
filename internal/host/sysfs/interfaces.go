package sysfs

import (
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// functionInterfaces finds interfaces for the ports whose GIDs name none.
type functionInterfaces struct {
	*source
	path  string
	known []functionInterface
}

type functionInterface struct {
	name     string
	portName host.PortName
	// port counts from 1. Drivers that do not set it give 1 for every interface.
	port int
}

// handOut gives each port its interface, and returns the interfaces that are left over.
func (f *functionInterfaces) handOut(ports []*portReader) []functionInterface {
	if !slices.ContainsFunc(ports, func(port *portReader) bool { return port.netdev.name == "" }) {
		return nil
	}
	f.refresh()
	free := slices.DeleteFunc(slices.Clone(f.known), func(candidate functionInterface) bool {
		return slices.ContainsFunc(ports, func(port *portReader) bool { return port.netdev.name == candidate.name })
	})
	for _, port := range ports {
		if port.netdev.name != "" {
			continue
		}
		own := onPort(free, port.outline.ID.Number)
		// On an Ethernet device with several ports, several candidates belong to different ports.
		ambiguous := port.outline.Layer == link.Ethernet && len(own) > 1 && len(ports) > 1
		if len(own) == 0 || ambiguous {
			continue
		}
		// An IPoIB partition's name extends its parent's.
		name := slices.MinFunc(own, func(a, b string) int { return len(a) - len(b) })
		port.netdev.attach(name, slices.DeleteFunc(own, func(other string) bool { return other == name }))
		free = slices.DeleteFunc(free, func(candidate functionInterface) bool { return candidate.name == name })
	}
	return free
}

// unclaimed leaves out the members of the ports' bonds.
func unclaimed(free []functionInterface, ports []host.Port) (left host.Interfaces) {
	for _, candidate := range free {
		isMember := func(m host.BondMember) bool { return m.Name == candidate.name }
		bonds := func(p host.Port) bool { return slices.ContainsFunc(p.Netdev.Members, isMember) }
		if candidate.portName.Representor() {
			left.Representors++
		} else if !slices.ContainsFunc(ports, bonds) {
			left.Others++
		}
	}
	return left
}

func onPort(candidates []functionInterface, port int) (names []string) {
	for _, candidate := range candidates {
		if candidate.port == port && !candidate.portName.Representor() {
			names = append(names, candidate.name)
		}
	}
	return names
}

func (f *functionInterfaces) refresh() {
	names := f.list(f.path)
	if slices.EqualFunc(names, f.known, func(name string, known functionInterface) bool { return name == known.name }) {
		return
	}
	f.known = make([]functionInterface, len(names))
	for i, name := range names {
		dir := f.path + "/" + name
		// Both count from 0. IPoIB set only dev_id before Linux 4.20.
		devPort, _ := strconv.ParseUint(f.once(dir+"/dev_port"), 0, 16)
		devID, _ := strconv.ParseUint(f.once(dir+"/dev_id"), 0, 16)
		f.known[i] = functionInterface{
			name:     name,
			portName: host.PortName(f.once(dir + "/phys_port_name")),
			port:     int(max(devPort, devID)) + 1,
		}
	}
}
