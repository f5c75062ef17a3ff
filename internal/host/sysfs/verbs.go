package sysfs

import (
	"cmp"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

const verbsClass = "class/infiniband_verbs"

// verbsReader finds out, once in a slowInterval, whether verbs can work on a device.
type verbsReader struct {
	// found is when its verbs device was last seen. Its absence is not
	// remembered, since the kernel adds it just after the device.
	found time.Time
	why   string
	tried time.Time
}

func (r *verbsReader) exists(device *directory, name string, owners *verbsOwners, now time.Time) bool {
	if now.Sub(r.found) < slowInterval {
		return true
	}
	if functionHasVerbs(device, name) || owners.has(device.source, name) {
		r.found = now
		return true
	}
	*r = verbsReader{}
	return false
}

// functionHasVerbs looks among the verbs devices of the device's function, which may have several.
func functionHasVerbs(device *directory, name string) bool {
	dir := device.path + "/device/infiniband_verbs"
	return slices.ContainsFunc(device.list(dir), func(node string) bool {
		owner := device.once(dir + "/" + node + "/ibdev")
		return owner == name || owner == ""
	})
}

// obstacle is empty without a verbs device.
func (r *verbsReader) obstacle(device *directory, now time.Time) string {
	if !r.found.IsZero() && now.Sub(r.tried) >= slowInterval {
		r.tried = now
		r.why = device.once(tree.VerbsDir + "/" + path.Base(device.path))
	}
	return r.why
}

// verbsOwners are the devices that have a verbs device. A software device has no function, so only the list of
// all verbs devices can tell. The devices of one reading share that list, and the first that needs it reads it.
type verbsOwners struct {
	once  sync.Once
	names map[string]bool
	// shortage is set if the list is incomplete for want of descriptors or memory.
	shortage error
}

func (o *verbsOwners) has(files *source, name string) bool {
	o.once.Do(func() {
		o.names = map[string]bool{}
		for _, node := range files.list(verbsClass) {
			o.names[files.once(verbsClass+"/"+node+"/ibdev")] = true
		}
		o.shortage = files.shortage
	})
	files.shortage = cmp.Or(files.shortage, o.shortage)
	return o.names[name]
}
