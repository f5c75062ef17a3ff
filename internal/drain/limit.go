package drain

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// The default limit is this share of a pool, or this many nodes if that is more.
const (
	defaultPercent = 25
	defaultNodes   = 2
)

// Limit is the most nodes that may be out of service by our doing.
type Limit struct {
	// The greater of the two applies. Without a percentage, Nodes counts for the whole cluster.
	Nodes   int
	Percent float64
}

// ParseLimit reads a number such as 10, or a percentage such as 2.5%. An empty value gives the default.
func ParseLimit(value string) (Limit, error) {
	if value == "" {
		return Limit{Nodes: defaultNodes, Percent: defaultPercent}, nil
	}
	digits, isShare := strings.CutSuffix(value, "%")
	if nodes, err := strconv.Atoi(digits); err == nil && !isShare && nodes >= 0 {
		return Limit{Nodes: nodes}, nil
	}
	if percent, err := strconv.ParseFloat(digits, 64); err == nil && isShare && percent >= 0 && percent <= 100 {
		return Limit{Percent: percent}, nil
	}
	return Limit{}, fmt.Errorf("%q is neither a number of nodes nor a percentage up to 100%%", value)
}

// Census says which other nodes are out of service by our doing.
type Census struct {
	Cluster Pool
	// Partitions are those that this node is in. A percentage holds in each, or in the cluster if there are none.
	Partitions []Pool
}

// Pool is a set of nodes that shares a limit.
type Pool struct {
	// Name is such as "partition gpu".
	Name string
	Size int
	// Out never includes the node that asks.
	Out []Drained
}

// Drained is a node that is out of service by our doing.
type Drained struct {
	Node  string
	Since time.Time
}

// before orders the nodes that compete for room in a pool, the same way for all of them.
func (d Drained) before(other Drained) bool {
	return cmp.Or(d.Since.Compare(other.Since), cmp.Compare(d.Node, other.Node)) < 0
}

// crowding describes a pool that has no room for a node.
type crowding struct {
	words string
	// margin is how many more nodes could come before this one, with this one still among those that may stay.
	// It is negative if too many do already.
	margin int
}

// crowding returns the tightest of the pools that have no room for a node, or nil if all have.
func (l Limit) crowding(census *Census, self Drained) (tightest *crowding) {
	pools := census.Partitions
	if l.Percent == 0 || len(pools) == 0 {
		pools = []Pool{census.Cluster}
	}
	for _, pool := range pools {
		allowed := max(l.Nodes, int(l.Percent*float64(pool.Size)/100))
		if len(pool.Out) < allowed {
			continue
		}
		margin := allowed - 1
		for _, other := range pool.Out {
			if other.before(self) {
				margin--
			}
		}
		if tightest == nil || margin < tightest.margin {
			words := fmt.Sprintf("--max-drained allows %d of the %s of %s", allowed,
				text.Counted(pool.Size, "node"), pool.Name)
			tightest = &crowding{words, margin}
		}
	}
	return tightest
}

// patience is how many more times a node counts while it waits for those behind it to withdraw. One of those may have
// finished its check already, and then stays. The last in line gives up first, which makes room for the others.
// Further up the line they give up in groups that double, so that a check stays short however large the limit is.
func (c *crowding) patience() int {
	if c.margin < 0 {
		return 0
	}
	return 3 + 2*min(c.margin, 1+bits.Len(uint(c.margin)))
}

// rest is how long a node that was held back leaves the scheduler alone. However large the cluster, such nodes
// together count it at most ten times a second.
func (c *Census) rest() time.Duration { return time.Duration(c.Cluster.Size/100) * 10 * time.Second }
