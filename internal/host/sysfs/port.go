package sysfs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"
	"syscall"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// portReader reads one directory of ports/.
type portReader struct {
	dir *directory
	// outline holds what does not change.
	outline                      host.Port
	counters, extended, hardware counterSet
	netdev                       netdevReader
	tables                       tableReader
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
		extended: counterSet{
			dir: device.dir.directory(path + "/counters_ext"), scope: Counters, describe: extendedCounter,
		},
		hardware: counterSet{
			dir: device.dir.directory(path + "/hw_counters"), scope: HardwareCounters, describe: hardwareCounter,
			vital: host.StallCounter(device.identity.Driver) != "",
		},
		netdev: netdevReader{source: device.dir.source, devicePath: device.dir.path, portPath: path},
	}
}

// refresh starts a reading with the link's state, on which it depends where the interface is found.
func (r *portReader) refresh(scope Scope, port *host.Port) {
	if r.dir.refresh() {
		r.readOutline()
	}
	if !r.outline.SMDisabled.OK && r.outline.Layer == link.InfiniBand && scope&Links != 0 {
		const smDisabled = 1 << 10
		mask := r.dir.hex("cap_mask")
		r.outline.SMDisabled = host.Reading[bool]{Value: mask.Value&smDisabled != 0, OK: mask.OK}
	}
	*port = r.outline
	if scope&Links != 0 {
		r.readLink(port)
	}
	r.netdev.refresh(port.Layer)
}

// read finishes what refresh began.
func (r *portReader) read(scope Scope, port *host.Port, physical bool, now time.Time) {
	if scope&details != 0 && port.Layer == link.InfiniBand {
		r.readAddress(port)
	}
	if scope&Links != 0 && port.Layer == link.InfiniBand && port.Active() {
		port.Partitions = r.tables.readPartitions(r.dir, now)
	}
	if scope&Links != 0 && port.Layer == link.Ethernet && port.Active() {
		port.GIDIndex, port.Routable = r.tables.readGIDs(r.dir, now)
	}
	port.Counters = r.counters.read(r.extended.read(nil, scope, now), scope, now)
	port.HasCounters = len(r.counters.files)+len(r.extended.files) > 0
	port.CountersRefused = r.counters.refused()
	port.HardwareCounters = r.hardware.read(nil, scope, now)
	port.HasHardwareCounters = r.hardware.dir.present
	port.CountersFault = r.hardware.fault
	port.Netdev = r.netdev.read(port.Layer, scope, physical, now)
	r.outline.Netdev = r.netdev.outline
	narrowIsFull := port.Layer == link.InfiniBand && host.TotalsOf(port.Counters).SymbolErrors.Saturated
	if narrowIsFull && scope&Statistics != 0 && physical && r.netdev.dir != nil {
		port.Netdev.WideSymbolErrors = host.SymbolErrorsIn(r.netdev.ethtool(nil))
	}
	rate := port.Netdev.Rate()
	linkUp := port.State.OK && !port.Down()
	if linkUp && rate.Known() && rate.Gbps != port.Rate.Gbps {
		port.Misreported = port.Rate
		port.Rate = rate
	}
}

func (r *portReader) readOutline() {
	// Kernels without the file know only InfiniBand. A port that is being removed loses it too.
	r.outline.Layer = cmp.Or(link.Layer(r.dir.once(r.dir.path+"/link_layer")), r.outline.Layer, link.InfiniBand)
	r.outline.GUID = r.readGUID()
	r.outline.SMDisabled = host.Reading[bool]{}
	r.tables = tableReader{}
}

// readGUID takes the low half of the first GID. On RoCE that is derived from
// the MAC address, as ibstat's port GUID is.
func (r *portReader) readGUID() link.GUID {
	gid := gidAt(r.dir, 0)
	if !gid.IsValid() || gid.Is4In6() {
		return 0
	}
	raw := gid.As16()
	return link.GUID(binary.BigEndian.Uint64(raw[8:]))
}

func (r *portReader) readAddress(port *host.Port) {
	port.LID = r.dir.hex("lid")
	port.SMLID = r.dir.hex("sm_lid")
	port.CapabilityMask = r.dir.hex("cap_mask")
	if port.LID != r.lastLID { // The subnet manager sets the two together.
		r.lastLID = port.LID
		r.lmc = r.dir.hex("lid_mask_count")
	}
	port.LMC = r.lmc
}

func (r *portReader) readStates(port *host.Port) {
	state, err := r.dir.read("state")
	port.State = parseEnum[link.State](state)
	port.Fault = driverFault(err)
	physical, _ := r.dir.read("phys_state")
	port.PhysicalState = parseEnum[link.PhysicalState](physical)
}

// driverFault describes an error of the driver. It returns "" for an error that the device did not
// cause, or that comes from its removal.
func driverFault(err error) string {
	errno, _ := errors.AsType[syscall.Errno](err)
	removed := errno == syscall.ENODEV || errors.Is(err, fs.ErrNotExist)
	ownFault := errors.Is(err, fs.ErrPermission) || tree.IsShortage(err)
	if errno == 0 || removed || ownFault {
		return ""
	}
	return errno.Error()
}

// readRate leaves out the rate of a link that is down, because the driver makes that rate up and it
// may exceed the link's best. A changed rate may mean that the link has only just gone down.
func (r *portReader) readRate(port *host.Port) {
	if port.Down() {
		return
	}
	rate, _ := link.ParseRate(r.dir.text("rate"))
	if rate.Known() && r.lastRate.Known() && rate != r.lastRate {
		r.readStates(port)
		if port.Down() {
			return
		}
	}
	port.Rate = rate
	r.lastRate = cmp.Or(rate, r.lastRate)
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
	r.tables = tableReader{wasRoutable: r.tables.wasRoutable}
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
