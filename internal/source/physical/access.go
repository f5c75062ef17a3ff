package physical

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/sweep"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/ethtool"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

var errInactive = errors.New("the port is not active")

// Access holds the ways to read a port's physical layer.
type Access struct {
	Sysfs  string
	InBand sweep.Access
	// Fwctl opens a device node for work, as fwctl.Use does.
	Fwctl   func(node string, work func(fwctl.Device)) error
	Ethtool func() (*ethtool.Conn, error)
}

// read uses the first way that works. fwctl comes first, since it needs no link.
func (a Access) read(ctx context.Context, t target, asker *phy.Asker) (*phy.Reading, error) {
	var failures []error
	node := ""
	if t.registers {
		node = fwctl.Find(a.Sysfs, t.function)
	}
	if node != "" {
		round := asker.Begin(phy.AdapterPort(), t.up)
		var refusal error
		err := a.Fwctl(node, func(device fwctl.Device) { refusal = device.Ask(round) })
		if reading := round.Reading(time.Now()); reading != nil {
			return reading, nil
		}
		failures = append(failures, cmp.Or(err, refusal, fwctl.ErrRefused))
	}
	var reading *phy.Reading
	err := sweep.ErrUnsupported
	switch {
	case t.layer == link.InfiniBand && t.registers:
		reading, err = a.inBand(ctx, t, asker)
	case t.layer == link.Ethernet && t.netdev != "":
		reading, err = a.moduleMemory(t)
	}
	if reading != nil {
		return reading, nil
	}
	return nil, errors.Join(append(failures, err)...)
}

func (a Access) inBand(ctx context.Context, t target, asker *phy.Asker) (*phy.Reading, error) {
	if !t.active {
		return nil, errInactive
	}
	lid, err := a.lid(t.port)
	if err != nil {
		return nil, err
	}
	round := asker.Begin(phy.AdapterPort(), t.up)
	err = a.InBand.AskRegisters(ctx, t.port, lid, round)
	return round.Reading(time.Now()), cmp.Or(err, sweep.ErrUnsupported)
}

// lid reads the port's LID for each use, because an old LID may belong to another node by now.
func (a Access) lid(id host.PortID) (uint16, error) {
	const firstMulticast = 0xc000
	path := filepath.Join(a.Sysfs, "class/infiniband", id.Device, "ports", strconv.Itoa(id.Number), "lid")
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	if lid, _ := strconv.ParseUint(strings.TrimSpace(string(data)), 0, 32); lid > 0 && lid < firstMulticast {
		return uint16(lid), nil
	}
	return 0, errInactive
}

func (a Access) moduleMemory(t target) (*phy.Reading, error) {
	conn, err := a.Ethtool()
	if err != nil {
		//nolint:errorlint // The cause stays text, so that only ErrUnsupported decides the gap.
		return nil, fmt.Errorf("%w: ethtool: %v", sweep.ErrUnsupported, err)
	}
	defer conn.Close()
	module, err := conn.Module(t.netdev)
	switch {
	case err == nil:
		return &phy.Reading{Time: time.Now(), Module: module}, nil
	case errors.Is(err, unix.EPERM):
		return nil, fmt.Errorf("reading the module of %s takes CAP_NET_ADMIN: %w", t.netdev, err)
	case !t.up: // Drivers differ in their error for an empty port.
		return nil, fmt.Errorf("%w: %w", errInactive, err)
	}
	return nil, fmt.Errorf("the module of %s: %w", t.netdev, err)
}

func gapOf(err error) cable.Gap {
	switch {
	case errors.Is(err, errInactive):
		return cable.GapLinkDown
	case errors.Is(err, fs.ErrPermission):
		return cable.GapNoAccess
	case errors.Is(err, unix.EOPNOTSUPP), errors.Is(err, phy.ErrUnknownModule):
		return cable.GapUnsupported
	}
	return sweep.GapOf(err)
}
