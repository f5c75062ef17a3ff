package cable

// Gap says why a port's link cannot be judged by its neighbor.
type Gap string

// The gaps.
const (
	NoGap              Gap = ""
	GapPending         Gap = "pending"
	GapLinkDown        Gap = "link_down"
	GapVirtualFunction Gap = "virtual_function"
	GapNoLibrary       Gap = "no_library"
	GapNoAccess        Gap = "no_access"
	GapUnsupported     Gap = "unsupported"
	GapSilent          Gap = "silent"
	GapRateMismatch    Gap = "rate_mismatch"
	GapError           Gap = "error"
)

var gapWords = map[Gap]string{
	GapPending:      "its answer has not come yet",
	GapNoLibrary:    "libibumad is not installed",
	GapNoAccess:     "this user may not open the umad device, or ib_umad is not loaded",
	GapUnsupported:  "the port cannot send management packets",
	GapSilent:       "one end does not answer",
	GapRateMismatch: "sysfs and the two ends disagree on the rate",
	GapError:        "the query failed",
}

// Words is the gap as a clause. It is empty where there is nobody to ask.
func (g Gap) Words() string { return gapWords[g] }
