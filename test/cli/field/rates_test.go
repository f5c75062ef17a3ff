package field

import (
	"testing"
)

func TestABondsRateIsTheSumOfItsMembers(t *testing.T) {
	const degraded = "bond_degraded mlx5_bond_0"
	s := newSite(t).sees("bond-rate").raises().rate(800).capacity(800).serves(50e9, "ib_reported_rate_bytes_per_second")
	s.sees("bond-first-member-down").raises(degraded).rate(400).capacity(800).says("no link on legx0")
	s.sees("bond-member-not-aggregated").raises(degraded).rate(400).says("legx1 (PCI 0000:05:00.1) has a link but is not aggregated")
	s.sees("bond-rate", set("legx1/speed", "100000")).raises(degraded).rate(500).says("legx1 (PCI 0000:05:00.1) runs at 100 Gb/s, not 400")
	s.sees("bond-rate", set("slaves", "legx0")).raises(degraded).rate(400).says("1 member left it")
	s.sees("bond-rate", set("legx?/speed", "200000"), set("rate", "200 Gb/sec (2X NDR)")).raises("link_degraded mlx5_bond_0")
	s.sees("bond-rate").raises()
	newSite(t).sees("bond-member-not-aggregated").raises(degraded).capacity(800)
}

func TestTheFalse40OfASlowBondIsNotItsBest(t *testing.T) {
	slow, standby := set("legx?/speed", "25000"), []edit{set("mode", "active-backup 1"), set("legx1/bonding_slave/state", "backup")}
	healthy := []edit{slow, set("rate", "25 Gb/sec (1X EDR)")}
	newSite(t).sees("bond-rate", healthy...).sees("bond-first-member-down", set("legx1/speed", "25000")).raises("bond_degraded mlx5_bond_0").
		sees("bond-rate", healthy...).raises().capacity(50)
	newSite(t).sees("bond-rate", append(healthy, standby...)...).raises().rate(25).
		sees("bond-first-member-down", set("legx1/speed", "25000"), standby[0]).raises("bond_degraded mlx5_bond_0").
		sees("bond-rate", append(healthy, standby...)...).raises().capacity(25)
}

func TestEthernetsRateIsTheInterfacesSpeed(t *testing.T) {
	const fixture = "ethernet-rate-rounded"
	newSite(t).sees(fixture).raises().rate(1).capacity(1).sees(fixture, set("speed", "100")).raises("link_degraded rxe0")
	for _, unknown := range []string{"-1", "65535", "4294967295", "0"} {
		newSite(t).sees(fixture, set("speed", unknown)).rate(2.5)
	}
	t.Run("an old kernel says 100 of all above 40", func(t *testing.T) {
		old := set("rate", "100 Gb/sec (4X EDR)")
		s := newSite(t).sees(fixture, old, set("speed", "400000")).capacity(400)
		s.sees(fixture, old, without("slow0")).raises().capacity(400)
		s.sees(fixture, old, set("speed", "200000")).raises("link_degraded rxe0")
	})
}

func TestADeclaredRateThatTheRateFileShowsIsMet(t *testing.T) {
	newSite(t).configure("ports: [{rate_gbps: 2.5}]").sees("ethernet-rate-rounded").raises().capacity(1).says("The true rate is 1 Gb/s")
	newSite(t).configure("ports: [{rate_gbps: 10}]").sees("ethernet-rate-rounded").raises("link_degraded rxe0")
	newSite(t).configure("ports: [{rate_gbps: 400}]").sees("bond-rate").raises().capacity(800).
		sees("bond-first-member-down").raises("bond_degraded mlx5_bond_0").capacity(800)
	newSite(t).configure("ports: [{rate_gbps: 800}]").sees("bond-rate").raises().says("!The true rate").
		sees("bond-first-member-down").raises("bond_degraded mlx5_bond_0")
}
