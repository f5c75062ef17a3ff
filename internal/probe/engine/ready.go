package engine

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

// neededMemlock covers a bandwidth probe's buffer and queues, with room for
// latency probes beside it.
const neededMemlock = 2 * MaxMessage

// Ready returns why this process cannot use verbs on a device of the live host, or nil. It opens no device.
func Ready(name string) error {
	listed, err := find(name)
	if err != nil {
		return err
	}
	defer listed.Free()
	if err := unix.Access(listed.Node, unix.R_OK|unix.W_OK); err != nil {
		return probe.Errorf(probe.NoVerbs, "cannot use the device node %s: %w", listed.Node, err)
	}
	if limit, limited := memlockLimit(); limited && limit < neededMemlock {
		return probe.Errorf(probe.Memlock, "%s", memlockAdvice(limit))
	}
	return nil
}

// Usable returns why a port cannot be probed over RDMA with any peer, or nil.
func Usable(port Port) error {
	switch kind := port.Device.NodeType; {
	case kind == host.RNIC:
		return probe.Errorf(probe.Unsupported, "%s is an iWARP device, which connects only through rdma_cm",
			port.ID.Device)
	case kind != host.ChannelAdapter && kind != host.UnknownNode, port.Layer == link.UnknownLayer:
		return probe.Errorf(probe.Unsupported, "%s has no reliable connections", port.ID.Device)
	}
	_, err := loadLibrary()
	return err
}

func loadLibrary() (*verbs.Library, error) {
	library, err := verbs.Load()
	if err != nil {
		return nil, probe.Errorf(probe.NoVerbs,
			"cannot load the verbs library (install libibverbs1 or libibverbs): %w", err)
	}
	return library, nil
}

func openError(name string, err error) error {
	if errors.Is(err, verbs.ErrNoProvider) { // libibverbs looks for providers only once in a process.
		return probe.Errorf(probe.NoVerbs,
			"%s: %w: install its provider library (ibverbs-providers) and restart the exporter, "+
				"and check that its device node is in /dev/infiniband", name, err)
	}
	return probe.Errorf(probe.NoVerbs, "%s: %w", name, err)
}

// allocationError names the locked-memory limit when it is the likely cause.
// The kernel says ENOMEM past the limit, and EPERM when the limit is 0.
func allocationError(err error) error {
	if limit, limited := memlockLimit(); limited && (errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EPERM)) {
		return probe.Errorf(probe.Memlock, "%w: %s", err, memlockAdvice(limit))
	}
	return &probe.Error{Reason: probe.Resources, Err: err}
}

func memlockAdvice(limit uint64) string {
	return fmt.Sprintf("the locked-memory limit (RLIMIT_MEMLOCK) is %d KiB; "+
		"raise it to 8 MiB with ulimit -l or LimitMEMLOCK", limit>>10)
}

// memlockLimit returns the limit in bytes, unless there is none or CAP_IPC_LOCK lifts it.
func memlockLimit() (bytes uint64, limited bool) {
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	if err == nil && capabilities[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0 {
		return 0, false
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil {
		return 0, false
	}
	return limit.Cur, limit.Cur != unix.RLIM_INFINITY
}
