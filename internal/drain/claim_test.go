package drain

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// Schedulers hold such reasons across upgrades, so this one must stay readable.
func TestAStoredReason(t *testing.T) {
	const stored = "ib_exporter: twice in a day, resume by hand: link_errors on mlx5_2:1: has errors " +
		"[since 1800000000; wants mlx5_2:1@0000:3b:00.0=400+traffic; seal e2fa041b]"
	want := &Claim{
		Words: "link_errors on mlx5_2:1: has errors", Since: epoch, Wants: []Want{{slot, 400, true, nil}}, ByHand: true,
	}
	if diff := cmp.Diff(want, ParseReason("gpu017", stored)); diff != "" {
		t.Error(diff)
	}
}

func TestAReasonReadsBackOnlyAsItWasWritten(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		decoy := rapid.SampledFrom([]string{"", ` "x|y"`, " [since 1; wants a:1=1; seal 00000000]", "\n"})
		claim := &Claim{
			Words:     "link_down: " + rapid.String().Draw(t, "words") + decoy.Draw(t, "decoy"),
			Since:     time.Unix(rapid.Int64Range(-1, 1<<33).Draw(t, "since"), 0),
			ByHand:    rapid.Bool().Draw(t, "by hand"),
			Uncounted: rapid.Bool().Draw(t, "uncounted"),
		}
		for range rapid.IntRange(0, 3).Draw(t, "wants") {
			want := Want{Gbps: rapid.Float64Range(0, 1600).Draw(t, "rate"), Traffic: rapid.Bool().Draw(t, "traffic")}
			want.ID.Device = rapid.StringN(0, 8, -1).Draw(t, "device")
			want.ID.Number = rapid.IntRange(1, 255).Draw(t, "port")
			want.Address = rapid.SampledFrom([]string{"", slot.Address}).Draw(t, "address")
			want.Retests = rapid.SampledFrom([][]problem.Kind{nil, {problem.LinkErrors}, problem.Kinds()}).Draw(t, "retests")
			claim.Wants = append(claim.Wants, want)
		}
		reason := claim.Reason("n1")
		claim.Words = Plain(claim.Words)
		if diff := cmp.Diff(claim, ParseReason("n1", reason)); diff != "" || strings.ContainsAny(reason, "\"|\n") {
			t.Fatalf("%q\n%s", reason, diff)
		}
		at := rapid.IntRange(0, len(reason)).Draw(t, "amended at")
		if ParseReason("n2", reason) != nil || ParseReason("n1", reason[:at]+"1"+reason[at:]) != nil {
			t.Fatalf("%q is still ours on another node, or amended at %d", reason, at)
		}
	})
}
