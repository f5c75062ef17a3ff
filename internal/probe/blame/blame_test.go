package blame

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

const gap = 20 * time.Second

// port enters a result every gap.
type port struct {
	Ledger
	now   time.Time
	noise float64
	// peersFail is true if no peer does well with any other node.
	peersFail bool
}

func newPort(noise float64) *port { return &port{now: time.Unix(1e9, 0), noise: noise} }

func (p *port) add(peer int, bad bool) (acquitted bool) {
	p.now = p.now.Add(gap)
	other := Peer{Name: fmt.Sprint(peer), Noise: p.noise, LastGood: p.now.Add(-time.Second)}
	if p.peersFail {
		other.LastGood = time.Unix(1e9, 0)
	}
	return p.Add(Trial{At: p.now, Bad: bad, Telling: true}, other)
}

// proof goes round some peers, and returns after how many results the port is blamed, or 0 if it is not.
func (p *port) proof(peers, limit int, judgedGap time.Duration, bad func(peer int) bool) int {
	for i := range limit {
		failed := bad(i % peers)
		p.add(i%peers, failed)
		if !failed {
			continue
		}
		if _, proved := p.Judge(Gaps{Steady: judgedGap, Lapses: judgedGap}); proved {
			return i + 1
		}
	}
	return 0
}

func always(int) bool { return true }

func atRandom(seed uint64, share float64) func(int) bool {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(int) bool { return random.Float64() < share }
}

func TestWhatItTakesToProveASteadyFault(t *testing.T) {
	for name, c := range map[string]struct {
		port        *port
		peers, want int
		gap         time.Duration
	}{
		"quiet peers":             {newPort(0.02), 3, 6, gap},
		"noisy peers":             {newPort(0.3), 3, 14, gap},
		"results too close":       {newPort(0.02), 3, 17, 4 * gap},
		"one witness":             {newPort(0.02), 1, 0, gap},
		"peers that all fail too": {&port{now: time.Unix(1e9, 0), noise: 0.02, peersFail: true}, 3, 0, gap},
	} {
		if got := c.port.proof(c.peers, 200, c.gap, always); got != c.want {
			t.Errorf("%s: blamed after %d results, want %d", name, got, c.want)
		}
	}
}

func TestLossIsFoundAndNoiseIsNot(t *testing.T) {
	for seed := range uint64(10) {
		for _, share := range []float64{0.2, 0.5, 0.8} {
			if newPort(0.015).proof(4, 400, gap, atRandom(seed, share)) == 0 {
				t.Errorf("seed %d: a port that fails %g of its probes was not blamed", seed, share)
			}
		}
		for _, noise := range []float64{0.02, 0.1, 0.3} {
			if got := newPort(noise).proof(4, 2000, gap, atRandom(seed, noise)); got != 0 {
				t.Errorf("seed %d: noise of %g was blamed after %d results", seed, noise, got)
			}
		}
	}
}

func TestDeadPathsBesideASoundOneAreNotThePortsFault(t *testing.T) {
	if got := newPort(0.015).proof(4, 400, gap, func(peer int) bool { return peer > 0 }); got != 0 {
		t.Errorf("blamed after %d results", got)
	}
}

func TestOneOutageIsNoFaultThatComesAndGoes(t *testing.T) {
	p := newPort(0.015)
	for i := range 30 {
		p.add(i%5, i < 20)
	}
	p.add(0, true)
	if _, proved := p.Judge(Gaps{Steady: gap, Lapses: gap}); proved {
		t.Error("one more lost probe blamed the port")
	}
}

func TestAMilderFaultTakesLongerToDisprove(t *testing.T) {
	untilAcquitted := func(bad func(int) bool) (results int) {
		p := newPort(0.015)
		p.proof(3, 400, gap, bad)
		verdict, _ := p.Judge(Gaps{Steady: gap, Lapses: gap})
		p.Convict(&verdict)
		for results = 1; !p.add(results%3, false); {
			results++
		}
		return results
	}
	steady, mild := untilAcquitted(always), untilAcquitted(atRandom(1, 0.2))
	if steady != 6 || mild < 40 {
		t.Errorf("a steady fault took %d good results, and a mild one %d", steady, mild)
	}
}

func TestAPathIsLossyForManyLapsesButNotForOneOutage(t *testing.T) {
	var outage, lossy PathLoss
	outage.Passed(40)
	for i := range 100 {
		lossy.Passed(max(1-i%8, 0))
	}
	if outage.Lossy || outage.WorthRetest() || !lossy.Lossy {
		t.Errorf("after an outage %+v, and after lapses %+v", outage, lossy)
	}
	for range 80 {
		lossy.Passed(0)
	}
	if lossy.Lossy {
		t.Error("the path is still lossy long after its repair")
	}
}

func TestWhatIsUsualOutlastsWildResultsAndAFault(t *testing.T) {
	var usual Usual
	for _, rate := range []float64{100, 400, 100, 10, 100, 100, 100, 100} {
		usual.Add(rate)
	}
	usual.Accept()
	for range usualOf {
		usual.Add(50)
	}
	usual.Raise()
	for peer, shown := range []float64{900, 60, 70} {
		usual.Hear(fmt.Sprint(peer), shown)
	}
	if got := usual.Rate(); got != 100 {
		t.Errorf("got %g, want 100", got)
	}
}
