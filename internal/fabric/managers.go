package fabric

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// mostMastersNamed keeps the words short when a subnet manager was started on every host.
const mostMastersNamed = 4

func noMaster(subnet *graph.Subnet) problem.Finding {
	var managers []string
	for _, manager := range subnet.Managers {
		managers = append(managers, fmt.Sprintf("%s is %s", manager.Port.End(), manager.State))
	}
	return problem.Finding{
		Message: fmt.Sprintf("subnet %s has no master subnet manager (%s)", subnet.ID(),
			cmp.Or(strings.Join(managers, ", "), "none is running")),
		Advice: "Start or restart the subnet manager, and read its log. Active links go on working, " +
			"but none can come up and no route is repaired until there is a master.",
	}
}

// manyMasters goes by what each manager says of itself. The ports cannot tell: they all name the one that swept last.
func manyMasters(subnet *graph.Subnet) problem.Finding {
	masters := subnet.MasterManagers()
	if len(masters) < 2 {
		return problem.Finding{}
	}
	names := make([]string, len(masters))
	for i, master := range masters {
		names[i] = fmt.Sprintf("%s (priority %d)", master.Port.End(), master.Priority)
	}
	gist := fmt.Sprintf("%s has %d master subnet managers: %s", subnet.ID(), len(masters),
		text.List(names, mostMastersNamed))
	return problem.Finding{
		Message: "subnet " + gist,
		Summary: "Subnet " + gist,
		Advice: "Each overwrites the other's LIDs and routes. Stop all but one, then have that one sweep again. " +
			"Managers ignore each other when their sm_key differs, so give a standby the master's.",
	}
}

func subnetPage(p *problem.Problem) incident.Page {
	if p.Kind == problem.NoSubnetManager {
		return noMasterPage(p.Cable.GUID)
	}
	return pageOf(p.Summary, p.Advice)
}
