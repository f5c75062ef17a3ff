package drain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

var (
	epoch = time.Unix(1_800_000_000, 0)
	slot  = Slot{ID: host.PortID{Device: "mlx5_2", Number: 1}, Address: "0000:3b:00.0"}

	errAway = errors.New("the scheduler does not answer")
)

// cluster is a scheduler in memory.
type cluster struct{ nodes []*member }

// member is a node as both its exporter and the scheduler know it.
type member struct {
	*cluster
	name       string
	partitions []string
	// reason is empty for a node in service.
	reason string
	health Health
	// note is the one that the exporter keeps.
	note Note
	// requests counts the calls of the scheduler. before runs ahead of each, and may fail it.
	requests int
	before   func() error
	sleep    func(time.Duration)
}

func (c *cluster) add(name string, partitions ...string) *member {
	m := &member{cluster: c, name: name, partitions: partitions}
	m.before = func() error { return nil }
	m.sleep = func(time.Duration) {}
	m.health = Health{Now: epoch, Running: time.Hour, Confirm: 2 * time.Minute}
	m.repair()
	c.nodes = append(c.nodes, m)
	return m
}

func (m *member) degrade() {
	m.health.Incident = "link_degraded on mlx5_2:1: runs at 200 Gb/s"
	m.health.Wants = []Want{{Slot: slot, Gbps: 400}}
	m.health.Ports = []Port{{Slot: slot, Active: true, Gbps: 200}}
}

func (m *member) repair() {
	m.health.Incident = ""
	m.health.Wants = nil
	m.health.Ports = []Port{{Slot: slot, Active: true, Gbps: 400}}
}

// reimage leaves the port as it is, and the exporter with no memory of anything better.
func (m *member) reimage() {
	m.note = Note{}
	m.health.Incident = ""
	m.health.Wants = nil
	m.health.Running = time.Second
	m.health.Now = m.health.Now.Add(10 * time.Minute)
}

func (m *member) wait(d time.Duration) {
	m.health.Now = m.health.Now.Add(d)
	m.health.Running += d
}

func (m *member) check(policy Policy) (string, error) {
	note := m.note
	keep := func() error {
		m.note = note
		return nil
	}
	check := Check{
		Policy: policy, Node: m.name, Scheduler: m, Health: &m.health, Note: &note, KeepNote: keep, Sleep: m.sleep,
	}
	words, err := check.Run(context.Background())
	note.Said = words
	m.note = note
	return words, err
}

func (m *member) request() error {
	m.requests++
	return m.before()
}

func (m *member) claim() *Claim { return ParseReason(m.name, m.reason) }

func (m *member) Look(context.Context) (Standing, error) {
	err := m.request()
	standing := Standing{Claim: m.claim()}
	if m.reason != "" && standing.Claim == nil {
		standing.HandsOff = "someone else has drained the node"
	}
	return standing, err
}

func (m *member) Count(context.Context) (*Census, error) {
	err := m.request()
	return m.census(), err
}

func (m *member) census() *Census {
	pool := func(name string, has func(*member) bool) Pool {
		pool := Pool{Name: name}
		for _, other := range m.nodes {
			if !has(other) {
				continue
			}
			pool.Size++
			if claim := other.claim(); claim != nil && other != m {
				pool.Out = append(pool.Out, Drained{other.name, claim.Since})
			}
		}
		return pool
	}
	census := &Census{Cluster: pool("the cluster", func(*member) bool { return true })}
	for _, name := range m.partitions {
		census.Partitions = append(census.Partitions,
			pool(name, func(other *member) bool { return slices.Contains(other.partitions, name) }))
	}
	return census
}

func (m *member) Drain(_ context.Context, reason string) error {
	if err := m.request(); err != nil {
		return err
	}
	m.reason = reason
	return nil
}

func (m *member) Resume(ctx context.Context) error { return m.Drain(ctx, "") }

func (m *member) Tell(context.Context, Outcome) error { return nil }
