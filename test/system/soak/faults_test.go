//go:build soak

package soak

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

const (
	hangingDevice   = "mlx5_1"
	vanishingDevice = "mlx5_6"
	retrainedDevice = "mlx5_4"
)

// faults each run until ctx ends, and leave things as they found them.
func (r *rig) faults(ctx context.Context) []func() {
	every := func(pause time.Duration, fault func(context.Context, int)) func() {
		return func() { repeat(ctx, pause, func(round int) { fault(ctx, round) }) }
	}
	return []func(){
		every(5*time.Second, r.hangDevice),
		every(time.Second, r.unplugDevice),
		every(300*time.Millisecond, r.retrainFaster),
		every(200*time.Millisecond, r.reload),
		every(time.Second, r.spoilStateDirectory),
		every(1300*time.Millisecond, r.killPeer),
		every(100*time.Millisecond, r.sendGarbage),
		every(0, r.dawdle),
	}
}

func (r *rig) hangDevice(ctx context.Context, _ int) {
	defer r.sysfs.Hang(hangingDevice)()
	sleep(ctx, 2*sysfs.Patience)
}

func (r *rig) unplugDevice(ctx context.Context, _ int) {
	entry, away := r.source+"/class/infiniband/"+vanishingDevice, r.source+"/away"
	r.note(os.Rename(entry, away))
	sleep(ctx, time.Second)
	r.note(os.Rename(away, entry))
}

// retrainFaster gives the state file something new to hold, and raises nothing.
func (r *rig) retrainFaster(_ context.Context, round int) {
	harness.SetPort(r.t, r.source, retrainedDevice, "rate", fmt.Sprintf("%d Gb/sec (2X HDR)", 100+round))
}

func (r *rig) reload(_ context.Context, round int) {
	harness.SetFile(r.t, r.config, []string{"ports: [{device: mlx5_0, rate_gbps: 400}]", "ports: [{", "ports: [{rate_gbps: 800, typo: 1}]"}[round%3])
	r.note(r.exporter.Command.Process.Signal(syscall.SIGHUP))
}

func (r *rig) spoilStateDirectory(ctx context.Context, round int) {
	if round%2 == 0 {
		_ = os.WriteFile(r.stateDir+"/filler", make([]byte, 1<<20), 0o600) // It fails when the directory is full.
		sleep(ctx, 3*time.Second)
		r.note(os.Remove(r.stateDir + "/filler"))
		return
	}
	_ = syscall.Mount("", r.stateDir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, "") // It fails during a write.
	sleep(ctx, 3*time.Second)
	r.note(syscall.Mount("", r.stateDir, "", syscall.MS_REMOUNT, ""))
}

func (r *rig) killPeer(context.Context, int) {
	r.peer.Stop(syscall.SIGKILL)
	r.startPeer()
}

func (r *rig) sendGarbage(_ context.Context, round int) {
	noise := make([]byte, 1<<(round%18))
	_, _ = rand.Read(noise)
	starts := []string{"", "GET /metrics HTTP/1.1\r\nX: ", "POST /api/v1/sessions HTTP/1.1\r\nHost: x\r\nContent-Length: 999999999\r\n\r\n"}
	for _, address := range []string{r.exporter.Address, r.probeAddress} {
		if connection, err := net.DialTimeout("tcp", address, time.Minute); err == nil {
			_ = connection.SetDeadline(time.Now().Add(time.Second))
			_, _ = connection.Write(append([]byte(starts[round%len(starts)]), noise...))
			connection.Close()
		}
	}
}

// dawdle holds connections open with half a request, or with an unread answer.
func (r *rig) dawdle(ctx context.Context, _ int) {
	for _, address := range []string{r.exporter.Address, r.probeAddress} {
		for _, request := range []string{"", "GET /met", "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"} {
			connection, err := net.DialTimeout("tcp", address, time.Minute)
			if r.note(err); err == nil {
				defer connection.Close()
				_, _ = connection.Write([]byte(request))
			}
		}
	}
	sleep(ctx, 12*time.Second)
}

func (r *rig) note(err error) {
	if err != nil {
		r.t.Error(err)
	}
}
