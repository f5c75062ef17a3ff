// Package slurmconf reads Slurm's own files for the cluster's nodes, and for the switch that each is on.
package slurmconf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// The limits hold for a file together with all that it includes.
const (
	maxBytes = 8 << 20
	maxFiles = 1000
	// maxListed lets each host of the longest peer list be named on eight rails.
	maxListed = 8 * hostlist.MaxHosts
	// maxName bounds a switch's name, in bytes.
	maxName = 200
)

const (
	mainFile     = "slurm.conf"
	topologyConf = "topology.conf"
	topologyYAML = "topology.yaml"
)

// ErrNoNodes is the error for a file that is empty, a placeholder, or has only switches so far.
var ErrNoNodes = errors.New("it lists no nodes yet")

// Group is a switch or a block, with its nodes in lower case.
type Group struct {
	Name  string
	Nodes []string
	// isBlock is true of a block, and isLeaf of a group whose nodes can be taken to share a switch.
	isBlock, isLeaf bool
}

// Reader reads the files once.
type Reader struct {
	// usualDir is where Slurm looks first, and cacheDir is where a configless node has its copies.
	usualDir, cacheDir string
	watch              func(path string)
	bytes, files       int
	listed             int
	// cluster is slurm.conf's ClusterName, for which an Include may write %c.
	cluster string
}

// NewReader returns a Reader that gives watch each path on which its result depends, before it looks at that path.
func NewReader(watch func(path string)) *Reader {
	return &Reader{usualDir: "/etc/slurm", cacheDir: "/run/slurm/conf", watch: watch}
}

// Leaves returns the groups that stand for a leaf switch, those of the default topology first. The path is a topology
// file, or the directory of slurm.conf, which need not have one.
func (r *Reader) Leaves(path string) ([]Group, error) {
	groups, err := r.groups(path)
	return slices.DeleteFunc(groups, func(group Group) bool { return !group.isLeaf }), err
}

// groups returns the switches and blocks that have nodes.
func (r *Reader) groups(path string) ([]Group, error) {
	path = r.locate(path)
	if !isDir(path) {
		return r.topologyIn(r.preferYAML(path))
	}
	file := r.preferYAML(filepath.Join(path, topologyConf))
	if !r.exists(file) {
		return nil, nil
	}
	groups, err := r.topologyIn(file)
	if errors.Is(err, ErrNoNodes) {
		return nil, nil
	}
	return groups, err
}

// Addresses returns where to reach the nodes of the topology in a directory, or without one all those of its
// slurm.conf.
func (r *Reader) Addresses(dir string) ([]string, error) {
	dir = r.locate(dir)
	nodes, err := r.nodesIn(filepath.Join(dir, mainFile))
	if err != nil {
		return nil, err
	}
	groups, err := r.groups(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, group := range groups {
		names = append(names, group.Nodes...)
	}
	if len(names) == 0 {
		names = nodes.names
	}
	var addresses []string
	for _, name := range nodes.running(names) {
		addresses = append(addresses, cmp.Or(nodes.addresses[name], name))
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoNodes)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

// locate gives a configless node's copy in place of Slurm's usual directory, or of a file that is missing there.
func (r *Reader) locate(path string) string {
	path = filepath.Clean(path)
	if path != r.usualDir && filepath.Dir(path) != r.usualDir {
		return path
	}
	isLocal := r.exists(filepath.Join(r.usualDir, mainFile)) || path != r.usualDir && r.exists(path)
	if isLocal || !r.exists(filepath.Join(r.cacheDir, mainFile)) {
		return path
	}
	return r.cacheDir + strings.TrimPrefix(path, r.usualDir)
}

// preferYAML does as Slurm does, which ignores topology.conf when topology.yaml is beside it.
func (r *Reader) preferYAML(path string) string {
	beside := filepath.Join(filepath.Dir(path), topologyYAML)
	if filepath.Base(path) == topologyConf && r.exists(beside) {
		return beside
	}
	return path
}

// exists is also true of a path that may not be looked at, so that reading it tells why.
func (r *Reader) exists(path string) bool {
	r.watch(path)
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *Reader) topologyIn(path string) (groups []Group, err error) {
	content, err := r.read(path)
	if err != nil {
		return nil, err
	}
	if isYAML(content) {
		groups, err = r.parseYAML(content)
	} else {
		groups, err = r.parseTopologyConf(path, content)
	}
	if err == nil && len(groups) == 0 {
		err = ErrNoNodes
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return groups, nil
}

func (r *Reader) read(path string) (string, error) {
	r.watch(path)
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	r.files++
	r.bytes += int(info.Size())
	switch {
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: want a plain file", path)
	case r.files > maxFiles || r.bytes > maxBytes:
		return "", fmt.Errorf("%s: more than the limit of %d files or %d MiB in all", path, maxFiles, maxBytes>>20)
	}
	data, err := text.ReadFile(path, maxBytes)
	if slices.Contains(data, 0) {
		return "", fmt.Errorf("%s: it is not UTF-8 text", path)
	}
	return text.WithLF(string(data)), err
}

// expand turns a host list into names.
func (r *Reader) expand(list string) ([]string, error) {
	names, err := hostlist.ParseHosts(1, list)
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ":1")
	}
	r.listed += len(names)
	if r.listed > maxListed {
		return nil, fmt.Errorf("more than the limit of %d hosts in all lists together", maxListed)
	}
	return names, err
}

// addGroup appends the group with the nodes of a host list, if there are any.
func (r *Reader) addGroup(groups []Group, group Group, list string) (_ []Group, err error) {
	group.Nodes, err = r.expand(list)
	switch {
	case err != nil || len(group.Nodes) == 0:
		return groups, err
	case group.Name == "":
		return nil, errors.New("nodes without the name of a switch or a block")
	case len(group.Name) > maxName || text.Printable(group.Name) != group.Name:
		return nil, fmt.Errorf("a switch's name is up to %d bytes of printable text", maxName)
	}
	return append(groups, group), nil
}
