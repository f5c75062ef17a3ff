package compat

// withdrawn lists the lines of a release's offers.txt that are no longer offered, on purpose.
// CHANGELOG.md tells users of each one.
var withdrawn = []string{
	// These served only exporters of 0.1.0.
	"rule port:ib_down_paged:info",
	"rule port:ib_link_lost:info",
	"rule port:ib_repair_holds:bool",
	"rule port:ib_twin_apart:info",
	"rule twins:ib_rate_file_wrong:info",
}
