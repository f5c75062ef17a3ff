package monitor_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// slowTree delays each read of the state of mlx5_0.
type slowTree struct {
	tree.Tree
	delay atomic.Int64
}

type slowFile struct {
	tree.File
	delay *atomic.Int64
}

func (s *slowTree) Open(name string) (tree.File, error) {
	file, err := s.Tree.Open(name)
	if err == nil && strings.HasSuffix(name, "mlx5_0/ports/1/state") {
		file = slowFile{file, &s.delay}
	}
	return file, err
}

func (f slowFile) Read(buffer []byte) ([]byte, error) {
	time.Sleep(time.Duration(f.delay.Load()))
	return f.File.Read(buffer)
}

// besideHurriedClients runs a monitor in virtual time, while one client asks with a deadline again and again, and
// another hangs up after the same time.
func besideHurriedClients(t *testing.T, delay, deadline time.Duration, test func(*monitor.Monitor, *slowTree)) {
	files, err := tree.Open(harness.Fixture(t, "gpu-node"), tree.Options{})
	harness.Must(t, err)
	synctest.Test(t, func(t *testing.T) {
		slow := &slowTree{Tree: files}
		slow.delay.Store(int64(delay))
		m := monitor.New(monitor.Options{
			Node: "gpu017", Tree: slow, Store: state.InMemory(&state.Memory{}), Logger: log.NewNopLogger(),
			Allows: func(device string) bool { return device == "mlx5_0" || device == "mlx5_1" },
			Rules:  func() []config.Rule { return nil },
		})
		running, stop := context.WithCancel(t.Context())
		var tasks sync.WaitGroup
		tasks.Go(func() { _ = m.Run(running) })
		<-m.FirstRead()
		tasks.Go(func() {
			for running.Err() == nil {
				hurried, cancel := context.WithTimeout(running, deadline)
				_, _ = m.Refresh(hurried)
				cancel()
				hungUp, hangUp := context.WithCancel(running)
				time.AfterFunc(deadline, hangUp)
				_, _ = m.Refresh(hungUp)
				time.Sleep(200 * time.Millisecond)
			}
		})
		test(m, slow)
		stop()
		tasks.Wait()
		time.Sleep(time.Hour)
	})
}

func TestAClientsDeadlineJudgesNothing(t *testing.T) {
	for delay, deadline := range map[time.Duration]time.Duration{
		5 * time.Millisecond: time.Millisecond, 400 * time.Millisecond: 200 * time.Millisecond, 3 * time.Second: 2 * time.Second,
	} {
		besideHurriedClients(t, delay, deadline, func(m *monitor.Monitor, _ *slowTree) {
			for range 100 {
				time.Sleep(time.Second)
				if verdict := m.Latest().Verdict; verdict.Level != problem.LevelOK {
					t.Errorf("with reads of %s: %v, %v", delay, verdict.Problems, verdict.Doubts)
					return
				}
			}
			hurried, cancel := context.WithTimeout(context.Background(), deadline)
			defer cancel()
			started := time.Now()
			own, err := m.Refresh(hurried)
			if err != nil || time.Since(started) != deadline || len(own.Host.Devices[1].Ports[0].Counters) == 0 {
				t.Errorf("with reads of %s the hurried client waited %s for %v, %+v", delay, time.Since(started), err, own)
			}
		})
	}
}

func TestHurriedClientsHideNoDeviceThatHangs(t *testing.T) {
	besideHurriedClients(t, 5*time.Millisecond, time.Millisecond, func(m *monitor.Monitor, files *slowTree) {
		files.delay.Store(int64(time.Minute))
		time.Sleep(20 * time.Second)
		if found := m.Latest().Verdict.Problems; len(found) != 1 || found[0].Kind != problem.DeviceUnresponsive {
			t.Errorf("got %+v", found)
		}
	})
}
