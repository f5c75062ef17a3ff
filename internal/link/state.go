package link

import "strconv"

// Layer is a port's link layer, spelled as in sysfs.
type Layer string

// The link layers. EFA reports UnknownLayer.
const (
	InfiniBand   Layer = "InfiniBand"
	Ethernet     Layer = "Ethernet"
	UnknownLayer Layer = "Unknown"
)

// State is a port's logical state, numbered as in sysfs and PortInfo.
type State uint8

// The logical states.
const (
	NoState State = iota
	Down
	Init
	Armed
	Active
	ActiveDefer
)

func (s State) String() string {
	return nameOf(int(s), "NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER")
}

// IsActive reports whether the port can carry data.
func (s State) IsActive() bool { return s == Active || s == ActiveDefer }

// PhysicalState is a port's physical state, numbered as in sysfs and PortInfo.
type PhysicalState uint8

// The physical states.
const (
	NoPhysicalState PhysicalState = iota
	Sleep
	Polling
	Disabled
	Training
	LinkUp
	ErrorRecovery
	PhyTest
)

func (s PhysicalState) String() string {
	return nameOf(int(s), "unknown", "Sleep", "Polling", "Disabled", "PortConfigurationTraining",
		"LinkUp", "LinkErrorRecovery", "Phy Test")
}

// IsUp reports whether a link has trained, so that its rate means something.
// An active port's has, whatever its physical state claims.
func IsUp(state State, physical PhysicalState) bool {
	return state.IsActive() || state != Down && physical == LinkUp
}

func nameOf(number int, names ...string) string {
	if number < len(names) {
		return names[number]
	}
	return strconv.Itoa(number)
}
