package sysfs

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// portReader reads one directory of ports/.
type portReader struct {
	dir *directory
	// outline holds what does not change.
	outline                      host.Port
	counters, extended, hardware counterSet
	netdev                       netdevReader
	lastState                    host.Reading[link.State]
	lastLID, lmc                 host.Reading[uint32]
	lastRate                     link.Rate
}

func newPortReader(device *deviceReader, number int) *portReader {
	path := device.dir.path + "/ports/" + strconv.Itoa(number)
	return &portReader{
		dir:      device.dir.directory(path),
		outline:  host.Port{ID: host.PortID{Device: device.name, Number: number}},
		counters: counterSet{dir: device.dir.directory(path + "/counters"), scope: Counters, describe: portCounter},
		extended: counterSet{dir: device.dir.directory(path + "/counters_ext"), scope: Counters, describe: extendedCounter},
		hardware: counterSet{dir: device.dir.directory(path + "/hw_counters"), scope: HardwareCounters, describe: hardwareCounter},
		netdev:   netdevReader{source: device.dir.source, devicePath: device.dir.path, portPath: path},
	}
}

func (r *portReader) read(scope Scope, physical bool, now time.Time) host.Port {
	if r.dir.refresh() {
		r.readOutline()
	}
	port := r.outline
	if scope&Links != 0 {
		r.readLink(&port)
	}
	if scope&details != 0 && port.Layer == link.InfiniBand {
		r.readAddress(&port)
	}
	port.Counters = r.counters.read(r.extended.read(nil, scope, now), scope, now)
	port.HasCounters = len(r.counters.files)+len(r.extended.files) > 0
	port.HardwareCounters = r.hardware.read(nil, scope, now)
	port.Netdev = r.netdev.read(&port, scope, physical, now)
	r.outline.Netdev.Name = port.Netdev.Name
	return port
}

func (r *portReader) readOutline() {
	// Kernels without the file know only InfiniBand. A port that is being removed loses it too.
	r.outline.Layer = cmp.Or(link.Layer(r.dir.once(r.dir.path+"/link_layer")), r.outline.Layer, link.InfiniBand)
	r.outline.GUID = r.readGUID()
}

// readGUID takes the low half of the first GID. On RoCE that is derived from
// the MAC address, as ibstat's port GUID is.
func (r *portReader) readGUID() link.GUID {
	gid, err := netip.ParseAddr(r.dir.once(r.dir.path + "/gids/0"))
	if err != nil || gid.Is4In6() {
		return 0
	}
	raw := gid.As16()
	return link.GUID(binary.BigEndian.Uint64(raw[8:]))
}

func (r *portReader) readAddress(port *host.Port) {
	port.LID, port.SMLID, port.CapabilityMask = r.dir.hex("lid"), r.dir.hex("sm_lid"), r.dir.hex("cap_mask")
	if port.LID != r.lastLID { // The subnet manager sets the two together.
		r.lastLID, r.lmc = port.LID, r.dir.hex("lid_mask_count")
	}
	port.LMC = r.lmc
}

func (r *portReader) readStates(port *host.Port) {
	state, _ := r.dir.read("state")
	port.State = parseEnum[link.State](state)
	physical, _ := r.dir.read("phys_state")
	port.PhysicalState = parseEnum[link.PhysicalState](physical)
}

// readRate leaves out the rate of a link that is down, which is made up and may
// be above its best. A new rate may mean that the link has only just gone down.
func (r *portReader) readRate(port *host.Port) {
	if port.Down() {
		return
	}
	rate, _ := link.ParseRate(r.dir.text("rate"))
	if rate.Known() && r.lastRate.Known() && rate != r.lastRate {
		if r.readStates(port); port.Down() {
			return
		}
	}
	port.Rate, r.lastRate = rate, cmp.Or(rate, r.lastRate)
}

func (r *portReader) readLink(port *host.Port) {
	r.readStates(port)
	r.readRate(port)
	if port.State == r.lastState {
		return
	}
	if r.lastState.OK && r.outline.GUID == 0 { // A RoCE port may have no GID while it is down.
		r.outline.GUID = r.readGUID()
		port.GUID = r.outline.GUID
	}
	r.lastState = port.State
	r.netdev.forget()
	r.wake()
}

func (r *portReader) wake() {
	r.counters.wake()
	r.extended.wake()
	r.hardware.wake()
}

func (r *portReader) close() {
	for _, dir := range []*directory{r.dir, r.counters.dir, r.extended.dir, r.hardware.dir} {
		dir.close()
	}
	r.netdev.forget()
}
