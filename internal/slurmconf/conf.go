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
	markLeaves(groups)
	return groups, err
}

// nodes is what slurm.conf says of the nodes.
type nodes struct {
	names []string
	// addresses has those that differ from the name.
	addresses map[string]string
	// states are in upper case. defaultState is what NodeName=DEFAULT has last set.
	states       map[string]string
	defaultState string
	// keptOn has the nodes that Slurm never powers down.
	keptOn map[string]bool
}

// running leaves out the nodes that need not exist: FUTURE ones, and CLOUD ones that Slurm may power down. Some clusters
// call every node CLOUD, so those stay if there would be no pair without them.
func (n *nodes) running(names []string) []string {
	names = slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
		return n.states[name] == "FUTURE"
	})
	names = slices.Compact(names)
	steady := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return n.states[name] == "CLOUD" && !n.keptOn[name]
	})
	if len(steady) < 2 {
		return names
	}
	return steady
}

// wantedLine matches the only lines of slurm.conf that are parsed.
var wantedLine = regexp.MustCompile(`(?i)^(NodeName|ClusterName|SuspendExcNodes)\s*=`)

func (r *Reader) nodesIn(path string) (*nodes, error) {
	content, err := r.read(path)
	if err != nil {
		return nil, err
	}
	all := &nodes{addresses: map[string]string{}, states: map[string]string{}, keptOn: map[string]bool{}}
	err = r.eachLine(path, content, 0, func(line string) error {
		if !wantedLine.MatchString(line) {
			return nil
		}
		settings, err := settingsOf(line)
		if err != nil {
			return err
		}
		r.cluster = cmp.Or(strings.ToLower(settings["clustername"]), r.cluster)
		if err := r.keepOn(all, settings["suspendexcnodes"]); err != nil {
			return err
		}
		return r.addNodes(all, settings)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

// someOf matches all up to the last count in SuspendExcNodes. "n[1-9]:4" keeps any four on, and so promises none.
var someOf = regexp.MustCompile(`^.*:\d+,?`)

func (r *Reader) keepOn(all *nodes, list string) error {
	names, err := r.expand(someOf.ReplaceAllString(list, ""))
	for _, name := range names {
		all.keptOn[name] = true
	}
	return err
}

func (r *Reader) addNodes(all *nodes, settings map[string]string) error {
	state := cmp.Or(strings.ToUpper(settings["state"]), all.defaultState)
	if strings.EqualFold(settings["nodename"], "DEFAULT") {
		all.defaultState = state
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
		all.states[name] = state
		if len(addresses) > 0 { // A single one is that of all.
			all.addresses[name] = addresses[min(i, len(addresses)-1)]
		}
	}
	return nil
}
