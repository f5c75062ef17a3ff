package field

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// upgraded starts from the state file that the release at 7da8b4d wrote on a host.
func upgraded(t *testing.T, name string) *site {
	t.Helper()
	memory, err := state.Read("testdata/7da8b4d/" + name + ".json")
	harness.Must(t, err)
	if len(memory.Ports) == 0 {
		t.Fatal("the state file has no ports")
	}
	s := newSite(t)
	s.store = state.InMemory(memory)
	return s
}

func TestAnUpgradeRaisesNothingOnAHealthyHost(t *testing.T) {
	capacities := map[string]float64{
		"ethernet-rate-rounded": 1, "bond-rate": 800, "nvlink-bridge": 800, "xdr-smi": 3200, "representors.before": 200, "one-cable-two-functions": 200,
	}
	for name, capacity := range capacities {
		t.Run(name, func(t *testing.T) {
			upgraded(t, name).sees(name).raises().capacity(capacity).sees(name).raises()
			printed := filepath.Join("testdata/7da8b4d", name+".yml")
			upgraded(t, name).load(printed).sees(name).raises().capacity(capacity)
			newSite(t).load(printed).sees(name).raises().capacity(capacity)
		})
	}
	upgraded(t, "representors.before").sees("representors.after").raises()
	upgraded(t, "nvlink-bridge").sees("nvlink-bridge-init").raises()
	upgraded(t, "xdr-smi").sees("xdr-smi", without("smi")).raises()
}

func TestAnUpgradeDropsTheFalse40(t *testing.T) {
	s := upgraded(t, "bond-first-member-down")
	s.sees("bond-rate", set("legx?/speed", "25000"), set("rate", "25 Gb/sec (1X EDR)"), set("mode", "active-backup 1")).raises().capacity(25)
}

func TestAnUpgradeKeepsAFault(t *testing.T) {
	slow := []edit{set("legx?/speed", "200000"), set("rate", "200 Gb/sec (2X NDR)")}
	upgraded(t, "bond-rate").sees("bond-rate", slow...).raises("link_degraded mlx5_bond_0").capacity(800).sees("bond-rate").raises()
	upgraded(t, "bond-rate").load("testdata/7da8b4d/bond-rate.yml").sees("bond-rate", slow...).raises("link_degraded mlx5_bond_0").says("forget")
	upgraded(t, "xdr-smi").sees("xdr-smi", down("mlx5_0/ports/1")...).raises("link_down mlx5_0")
}

// The release compares best_rate with the rate file, so going back to it must find that figure.
func TestTheStoredBestRateStaysTheRateFiles(t *testing.T) {
	upgraded(t, "bond-rate").sees("bond-rate").store.Update(func(memory *state.Memory) bool {
		if best := memory.Ports[0].Best.String(); !strings.HasPrefix(best, "400 ") {
			t.Errorf("best_rate is %s", best)
		}
		return false
	})
}
