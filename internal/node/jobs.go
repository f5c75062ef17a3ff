package node

// Jobs lists the jobs that have a device open, or a file in the inhibit directory. No verdict depends on them.
type Jobs struct {
	// IDs are printable and sorted.
	IDs []string `json:"ids,omitempty"`
	// Gap says why some jobs may be missing from IDs. It is empty if none is.
	Gap string `json:"gap,omitempty" anonymize:"drop"`
}
