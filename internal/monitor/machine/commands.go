package machine

import (
	"context"
	"errors"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Check runs the sources once, then reads the whole host and judges it.
func (m *Machine) Check(ctx context.Context) (*monitor.Status, error) {
	if err := m.Gather(ctx); err != nil {
		return nil, err
	}
	return m.Refresh(ctx)
}

func (m *Machine) gatherEvidence(ctx context.Context) (*monitor.Evidence, error) {
	if err := m.Gather(ctx); err != nil {
		return nil, err
	}
	return m.Evidence(ctx)
}

// CheckFabric sweeps once and judges that. On a live host it adds the sweep to
// the state file, so that the next can tell what has gone. The file is read only
// then, since an exporter may share it.
func (m *Machine) CheckFabric(ctx context.Context) (*fabric.Verdict, error) {
	evidence, err := m.gatherEvidence(ctx)
	if err != nil {
		return nil, err
	}
	if len(evidence.Fabric.Sweep.Subnets) == 0 {
		return nil, errors.New(evidence.Fabric.Sweep.Failure)
	}
	store := m.Store
	var unkept error
	if !m.Replay {
		var memory *state.Memory
		memory, unkept = state.Recover(m.options.StatePath, m.options.Logger)
		store = state.InMemory(memory)
	}
	var verdict fabric.Verdict
	store.Update(func(memory *state.Memory) (changed bool) {
		memory.Holds.Advance(evidence.Now)
		memory.Fabric.Held = memory.Holds.Held()
		memory.Fabric.Plan = evidence.Fabric.Plan
		verdict, changed = memory.Fabric.AssessOnce(evidence.Fabric.Sweep, evidence.Now)
		if changed && !m.Replay && unkept == nil && m.options.StatePath != "" {
			unkept = state.Give(ctx, m.options.StatePath, state.Order{Node: memory.Node, Swept: &memory.Fabric})
		}
		return changed
	})
	if unkept != nil {
		_ = level.Warn(m.options.Logger).Log("msg", "Cannot keep the state file; this sweep is not remembered",
			"file", m.options.StatePath, "err", unkept)
	}
	return &verdict, nil
}

// Snapshot runs the sources once, and returns an archive of all that a verdict rests on.
func (m *Machine) Snapshot(ctx context.Context, anonymize bool) ([]byte, error) {
	if err := m.Gather(ctx); err != nil {
		return nil, err
	}
	return m.archive(ctx, anonymize, nil)
}

// Trial adds the times of this host's reads to the trial, and returns an anonymous snapshot that holds it. It also
// returns what the ports' registers answered.
func (m *Machine) Trial(ctx context.Context, trial *snapshot.Trial) ([]byte, []node.PHYAnswer, error) {
	if err := trial.TimeReads(ctx, m.judged.Tree, m.options.Allows); err != nil {
		return nil, nil, err
	}
	evidence, err := m.gatherEvidence(ctx)
	if err != nil {
		return nil, nil, err
	}
	data, err := m.archive(ctx, true, trial)
	return data, evidence.PHY, err
}

func (m *Machine) archive(ctx context.Context, anonymize bool, trial *snapshot.Trial) ([]byte, error) {
	return snapshot.Take(ctx, m.judged.Tree, snapshot.Options{
		Node: m.Node(), Allows: m.options.Allows, Anonymize: anonymize,
		Context: func(reading *host.Host) *snapshot.Context {
			evidence := m.EvidenceOn(reading)
			saved := &snapshot.Context{
				Time: evidence.Now, BootGrace: m.judged.BootGrace, StateError: m.judged.StateError,
				Rules: config.RulesOf(evidence.Node, evidence.Rules), Sources: evidence.OfSources(), Trial: trial,
			}
			m.Store.Update(func(memory *state.Memory) bool {
				// A replay would report the excluded devices as missing.
				memory.Forget(state.Excluded(m.options.Allows))
				saved.History = *memory
				return false
			})
			return saved
		},
	})
}
