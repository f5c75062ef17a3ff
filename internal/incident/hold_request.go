package incident

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MostHoldNames is how many names one request may have. So many still fit a message of the peer API.
const MostHoldNames = 128

// HoldRequest is what the hold command asks of one host. Its JSON is that of the peer API, and of a waiting order.
type HoldRequest struct {
	// Duration is 0 to end holds.
	Duration time.Duration `json:"duration_ns"`
	// Names are empty for the whole host.
	Names []string `json:"names,omitempty"`
	By    string   `json:"by,omitempty"`
}

// Validate refuses a request that no host would take.
func (r *HoldRequest) Validate() error {
	switch {
	case r.Duration < 0 || r.Duration > LongestHold:
		return fmt.Errorf("a hold lasts up to 24h, not %s; give it again to go on for longer", r.Duration)
	case len(r.Names) > MostHoldNames:
		return fmt.Errorf("a hold takes up to %d names, not %d", MostHoldNames, len(r.Names))
	case slices.ContainsFunc(r.Names, func(name string) bool { return strings.TrimSpace(name) == "" }):
		return errors.New("a name is empty; to hold the whole host, give none")
	}
	return nil
}

// HoldReceipt says what a request has done on one host. Its JSON is that of the peer API.
type HoldReceipt struct {
	Node string `json:"node"`
	// Unknown are the names that mean nothing on this host. Matched is false if all do.
	Unknown []string `json:"unknown,omitempty"`
	Matched bool     `json:"matched"`
	// WholeHost, Ports and Cables say how much is covered. Cables are those of a sweep.
	WholeHost bool `json:"whole_host,omitempty"`
	Ports     int  `json:"ports,omitempty"`
	Cables    int  `json:"cables,omitempty"`
	// Switches, Devices and CableIDs are the values of the labels that alerts about the covered parts have. A part is
	// in one of these lists only, and in none for the whole host.
	Switches []string `json:"switches,omitempty"`
	Devices  []string `json:"devices,omitempty"`
	CableIDs []string `json:"cable_ids,omitempty"`
	// Ended counts the holds that a request of no duration has ended, and Remaining names those that it has left.
	Ended     int      `json:"ended,omitempty"`
	Remaining []string `json:"remaining,omitempty"`
	// Unsaved is true if the exporter cannot write its state file, so that a restart undoes the request.
	Unsaved bool `json:"unsaved,omitempty"`
}
