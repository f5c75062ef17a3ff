//go:build stack

package stack

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

// Two clusters have the same names, addresses and GUIDs. Only one has faults.
func TestCapacityKeepsClustersApart(t *testing.T) {
	t.Parallel()
	p, end := synthetic.StartPrometheus(t), time.Now().Truncate(time.Minute)
	from := end.Add(-30 * time.Minute)
	for cluster, faults := range map[string][]synthetic.Fault{
		"east": {synthetic.Degraded(synthetic.NodeName(0), "mlx5_0", from), synthetic.DegradedTrunk(from)}, "west": nil,
	} {
		fleet := synthetic.NewFleet(t, 4)
		fleet.Cluster, fleet.Swept, fleet.Faults = cluster, true, faults
		p.Write(fleet.All(), from, end)
	}
	check := func(t *testing.T) {
		cli, span := capacityCLI{p.URL("")}, []string{"--since=20m", "--to=" + end.Format(time.RFC3339)}
		report, got := cli.report(t, span...), []string{}
		for _, group := range append(report.Hosts.Groups, report.SwitchLinks.Groups...) {
			got = append(got, fmt.Sprint(group.Labels, " ", group.PeakLinks, " links, ", group.Incidents.Count, " incidents"))
		}
		got = append(got, fmt.Sprint(report.Hosts.Worst[0].Labels["cluster"], " lost ", report.Hosts.Worst[0].Lost/historyGbps))
		west := cli.report(t, append(span, "--selector=cluster=west", "--by=network")...)
		got = append(got, fmt.Sprint("west has ", west.Hosts.All.PeakLinks, " ports and ", west.SwitchLinks.All.PeakLinks, " cables"))
		if diff := cmp.Diff([]string{
			"map[cluster:east network:Ethernet] 8 links, 0 incidents", "map[cluster:east network:InfiniBand] 24 links, 1 incidents",
			"map[cluster:west network:Ethernet] 8 links, 0 incidents", "map[cluster:west network:InfiniBand] 24 links, 0 incidents",
			"map[cluster:east] 16 links, 1 incidents", "map[cluster:west] 16 links, 0 incidents", "east lost 200", "west has 32 ports and 16 cables",
		}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	t.Run("without the rules", check)
	p.Replay(from, end)
	t.Run("with them", check)
}
