package slurmconf

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// topologyKeys are those of topology.conf.
var topologyKeys = []string{
	"switchname", "switches", "linkspeed", "nodes", "blockname", "blocksizes", "blocklevels", "ringname",
}

func (r *Reader) parseTopologyConf(path, content string) (groups []Group, err error) {
	err = r.eachLine(path, content, 0, func(line string) error {
		settings, err := settingsOf(line)
		if err != nil {
			return err
		}
		// A line without Nodes may have misspelt it. On other lines, an unknown key may be a later Slurm's.
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if settings["nodes"] == "" && !slices.Contains(topologyKeys, key) {
				return fmt.Errorf("unknown key %.40q; want lines like SwitchName=leaf1 Nodes=gpu[001-032]", key)
			}
		}
		group := Group{Name: cmp.Or(settings["switchname"], settings["blockname"])}
		group.isBlock = settings["switchname"] == ""
		if strings.Contains(group.Name, "=") {
			return fmt.Errorf("the name %.40q holds a setting; check its quotes", group.Name)
		}
		if settings["ringname"] != "" { // A ring has no switch.
			return nil
		}
		groups, err = r.addGroup(groups, group, settings["nodes"])
		return err
	})
	return groups, err
}

// nodes is what slurm.conf says of the nodes.
type nodes struct {
	names []string
	// addresses has those that differ from the name.
	addresses map[string]string
	// future has the nodes that need not exist yet. futureByDefault is what NodeName=DEFAULT has last set.
	future          map[string]bool
	futureByDefault bool
}

// wantedLine matches the only lines of slurm.conf that are parsed.
var wantedLine = regexp.MustCompile(`(?i)^(NodeName|ClusterName)\s*=`)

func (r *Reader) nodesIn(path string) (*nodes, error) {
	content, err := r.read(path)
	if err != nil {
		return nil, err
	}
	all := &nodes{addresses: map[string]string{}, future: map[string]bool{}}
	err = r.eachLine(path, content, 0, func(line string) error {
		if !wantedLine.MatchString(line) {
			return nil
		}
		settings, err := settingsOf(line)
		if err != nil {
			return err
		}
		r.cluster = cmp.Or(strings.ToLower(settings["clustername"]), r.cluster)
		return r.addNodes(all, settings)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

func (r *Reader) addNodes(all *nodes, settings map[string]string) error {
	future := all.futureByDefault
	if state, given := settings["state"]; given {
		future = strings.EqualFold(state, "FUTURE")
	}
	if strings.EqualFold(settings["nodename"], "DEFAULT") {
		all.futureByDefault = future
		return nil
	}
	names, err := r.expand(settings["nodename"])
	if err != nil {
		return err
	}
	addresses, err := r.expand(cmp.Or(settings["nodeaddr"], settings["nodehostname"]))
	if err != nil {
		return err
	}
	if len(addresses) > 1 && len(addresses) < len(names) {
		return fmt.Errorf("%d nodes have %d different addresses", len(names), len(addresses))
	}
	all.names = append(all.names, names...)
	for i, name := range names {
		all.future[name] = future
		if len(addresses) > 0 { // A single one is that of all.
			all.addresses[name] = addresses[min(i, len(addresses)-1)]
		}
	}
	return nil
}
