package sysfs

import (
	"path"
	"slices"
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

func (r *verbsReader) exists(device *directory, name string, now time.Time) bool {
	if now.Sub(r.found) < slowInterval {
		return true
	}
	// A function may have several devices. Software devices have no function.
	for _, dir := range [...]string{device.path + "/device/infiniband_verbs", verbsClass} {
		if slices.ContainsFunc(device.list(dir), func(node string) bool {
			owner := device.once(dir + "/" + node + "/ibdev")
			return owner == name || owner == "" && dir != verbsClass
		}) {
			r.found = now
			return true
		}
	}
	*r = verbsReader{}
	return false
}

// obstacle is empty without a verbs device.
func (r *verbsReader) obstacle(device *directory, now time.Time) string {
	if !r.found.IsZero() && now.Sub(r.tried) >= slowInterval {
		r.tried, r.why = now, device.once(tree.VerbsDir+"/"+path.Base(device.path))
	}
	return r.why
}
