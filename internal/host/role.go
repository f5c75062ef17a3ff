package host

// Role says what kind of port this is. Only a cable counts as capacity, is compared with siblings and has link
// problems.
type Role string

// The roles.
const (
	RoleCable Role = "cable"
	// RoleShared is a further function on a cable that is judged at another port.
	RoleShared Role = "shared"
	// RoleRepresentor is a virtual function's end in the card's own switch.
	RoleRepresentor Role = "representor"
	// RoleInternal leads nowhere outside the machine, or is one plane of a cable.
	RoleInternal Role = "internal"
)

// Roles lists them all.
func Roles() []Role { return []Role{RoleCable, RoleShared, RoleRepresentor, RoleInternal} }

// Wired holds for the ports through which jobs reach other hosts.
func (r Role) Wired() bool { return r != RoleRepresentor && r != RoleInternal }
