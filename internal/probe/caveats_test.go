package probe

import "testing"

func TestWhatIsExpectedOfAPath(t *testing.T) {
	for name, c := range map[string]struct {
		caveats              Caveats
		ceiling, usual, want float64
	}{
		"no evidence":              {Caveats{}, 400, 0, 400},
		"evidence":                 {Caveats{}, 400, 260, 260},
		"the ceiling bounds it":    {Caveats{}, 400, 900, 400},
		"a guest without evidence": {Caveats{UnknownPCIe: true}, 800, 0, 0},
		"a guest":                  {Caveats{UnknownPCIe: true}, 800, 403, 403},
		"a bond":                   {Caveats{MemberRate: 200}, 400, 380, 200},
	} {
		if got := (Caveats{}).With(c.caveats).Expected(c.ceiling, c.usual); got != c.want {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}

func TestADeclaredBandwidthCanOnlyLowerTheLimitOfBursts(t *testing.T) {
	for declared, want := range map[float64]float64{0: 75, 360: 75, 50: 50} {
		if got := (Limits{MinBandwidth: declared}).OnBursts(RDMA, 100).MinBandwidth; got != want {
			t.Errorf("with %g declared: got %g, want %g", declared, got, want)
		}
	}
}

func TestWhatIsAssuredAllowsForAHiddenPCIeLinkAndABond(t *testing.T) {
	for caveats, want := range map[Caveats]float64{{}: 800, {UnknownPCIe: true}: 400, {MemberRate: 200}: 200} {
		if got := caveats.Assured(800); got != want {
			t.Errorf("%+v: got %g, want %g", caveats, got, want)
		}
	}
}
