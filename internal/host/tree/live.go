package tree

import (
	"fmt"
	"maps"
	"net"
	"path"
	"slices"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"
)

// computedFile is a file under host/, whose content comes from the running system.
type computedFile func(buffer []byte) ([]byte, error)

func (f computedFile) Read(buffer []byte) ([]byte, error) { return f(buffer[:0]) }

func (computedFile) Close() {}

// hostFile returns nil when name is an ordinary file.
func (d *Dir) hostFile(name string) File {
	if name == UptimeFile {
		return computedFile(uptime)
	}
	if !d.live {
		return nil
	}
	if name == TopologyOverrideFile {
		return computedFile(topologyOverride)
	}
	var compute func(buffer []byte, subject string) ([]byte, error)
	switch path.Dir(name) {
	case EthtoolDir:
		compute = d.statistics
	case FECDir:
		compute = fecStatistics
	case AddressesDir:
		compute = routableAddresses
	case VerbsDir:
		compute = d.verbsObstacle
	default:
		return nil
	}
	return computedFile(func(buffer []byte) ([]byte, error) { return compute(buffer, path.Base(name)) })
}

func uptime(buffer []byte) ([]byte, error) {
	var since unix.Timespec
	err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &since)
	return fmt.Appendln(buffer, since.Sec), err
}

func (d *Dir) statistics(buffer []byte, netdev string) ([]byte, error) {
	values, err := ethtool.Stats(netdev)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(values, func(name string, _ uint64) bool { return !d.options.KeepStatistic(name) })
	for _, name := range slices.Sorted(maps.Keys(values)) {
		buffer = fmt.Appendln(buffer, name, values[name])
	}
	return buffer, nil
}

func routableAddresses(buffer []byte, netdev string) ([]byte, error) {
	link, err := net.InterfaceByName(netdev)
	if err != nil {
		return nil, err
	}
	addresses, err := link.Addrs()
	addresses = slices.DeleteFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return !ok || network.IP.To4() == nil && network.IP.IsLinkLocalUnicast()
	})
	return fmt.Appendln(buffer, len(addresses)), err
}

func (d *Dir) verbsObstacle(buffer []byte, device string) ([]byte, error) {
	if obstacle := d.options.VerbsObstacle(device); obstacle != nil {
		return fmt.Appendln(buffer, obstacle), nil
	}
	return buffer, nil
}
