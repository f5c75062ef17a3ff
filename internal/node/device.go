package node

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// deviceCheck reports a device's problem unless the rules of all its ports ignore it.
func (j *judge) deviceCheck(kind problem.Kind, device string, rules []*config.Rule, finding problem.Finding) {
	if slices.ContainsFunc(rules, func(rule *config.Rule) bool { return !rule.Ignores(kind) }) {
		j.check(kind, host.PortID{Device: device}, finding)
	}
}

// sharesCable reports whether a device is a virtual function whose parent the
// host shows too. Their cable is judged and probed at the parent.
func (j *judge) sharesCable(device *host.Device) bool {
	return device.VirtualFunction && j.parents[device.Parent] != ""
}

func (j *judge) device(device *host.Device, cases []*portCase) {
	var rules []*config.Rule
	var fastest link.Rate
	for _, c := range cases {
		j.port(c)
		rules = append(rules, c.rule)
		if rate := cmp.Or(c.Port.Rate, c.Expected.Rate); !c.Ignored && c.Role.Wired() && link.Slower(fastest, rate) {
			fastest = rate
		}
	}
	if j.sharesCable(device) || j.Host.IsPlane(device) {
		return
	}
	j.deviceCheck(problem.DeviceUnresponsive, device.Name, rules, problem.Finding{})
	j.checkWorks(device, cases, rules)
	if device.VirtualFunction {
		return
	}
	j.deviceCheck(problem.DeviceMissing, device.Name, rules, problem.Finding{})
	if len(cases) > 0 && cases[0].pcie.Expected > 0 {
		j.deviceCheck(problem.PCIeDegraded, device.Name, rules, j.pcieFinding(device, cases[0].pcie, fastest, rules[0]))
	} else if !j.Host.Virtual {
		j.hold(host.PortID{Device: device.Name}, problem.PCIeDegraded)
	}
}

// stuckDevice judges a device that does not answer. Its ports come from their records, or else from
// what was read before the device stuck. Their open problems stay open.
func (j *judge) stuckDevice(device *host.Device, records []*PortHistory) {
	if len(records) == 0 {
		for i := range device.Ports {
			records = append(records, &PortHistory{PortIdentity: identityOf(device, &device.Ports[i])})
		}
	}
	first := len(j.Ports)
	rules := j.absentPorts(device.Name, device, records)
	for i := first; i < len(j.Ports); i++ {
		j.hold(j.Ports[i].ID)
	}
	j.hold(host.PortID{Device: device.Name}, problem.PCIeDegraded, problem.DeviceFailed, problem.DeviceOverheating,
		problem.VerbsMissing)
	if len(rules) == 0 {
		rules = append(rules, j.unlistedRule(device))
	}
	parentIsStuck := slices.ContainsFunc(j.Host.Devices, func(other host.Device) bool {
		return !other.Responsive && other.Name != device.Name && other.Name == j.parents[device.PhysicalFunction()]
	})
	isBridge := !j.Host.IsPlane(device) && slices.ContainsFunc(j.Ports[first:], isStuckBridge)
	bridgeIsReported := isBridge && slices.ContainsFunc(j.Ports[:first], func(other PortVerdict) bool {
		return isStuckBridge(other) && !j.Host.IsPlane(other.Device) && !other.rule.Ignores(problem.DeviceUnresponsive)
	})
	if parentIsStuck || bridgeIsReported {
		return
	}
	name := device.Name
	if isBridge {
		name += ", a function of the NVLink bridge,"
	}
	j.deviceCheck(problem.DeviceUnresponsive, device.Name, rules, problem.Finding{
		Message: name + " does not answer: reading its state hangs in the driver",
		Advice: "Look for firmware command timeouts and PCIe errors in the kernel log. If it does not recover, " +
			"drain the node if it is still in service, then reset the adapter or reboot.",
	})
}

// unlistedRule is the rule of a device whose ports are not known.
func (j *judge) unlistedRule(device *host.Device) *config.Rule {
	return j.ruleFor(subjectOf(device, &host.Port{ID: host.PortID{Device: device.Name, Number: 1}}))
}

// absentPorts adds the verdicts of ports that could not be read, and returns their rules.
func (j *judge) absentPorts(name string, device *host.Device, records []*PortHistory) (rules []*config.Rule) {
	for _, record := range records {
		identity := record.PortIdentity
		identity.Device = name
		if slices.ContainsFunc(j.Ports, func(known PortVerdict) bool { return known.ID == identity.PortID }) {
			continue
		}
		known := record.formerSubject()
		if device != nil {
			known.ID.Device = name
		}
		placed := Placement{Role: cmp.Or(record.Role, host.RoleCable)}
		if device != nil && record.Role == "" {
			placed = placeDevice(j.Host, device, j.parents)
		}
		placed.bridge = placed.bridge || record.wasBridge()
		verdict := j.describe(identity, known, record, placed)
		verdict.Device = device
		j.Ports = append(j.Ports, verdict)
		rules = append(rules, verdict.rule)
	}
	return rules
}

func (j *judge) missingDevices(missing []*PortHistory) {
	byDevice := map[string][]*PortHistory{}
	var names []string
	for _, record := range missing {
		if !record.WasActive || j.function(record.PCIAddress).HandedOver() {
			continue
		}
		name := record.Device
		// Its name may have passed to a device that is stuck, or that has fewer ports.
		if slices.ContainsFunc(j.Host.Devices, func(d host.Device) bool { return d.Name == name }) {
			name = cmp.Or(record.PCIAddress, name+" (missing)")
		}
		if byDevice[name] == nil {
			names = append(names, name)
		}
		byDevice[name] = append(byDevice[name], record)
	}
	for _, name := range names {
		rules := j.absentPorts(name, nil, byDevice[name])
		if j.isSpokenFor(byDevice[name], missing) {
			continue
		}
		if !j.Booting {
			j.deviceCheck(problem.DeviceMissing, name, rules, j.lostFinding(byDevice[name][0], missing))
		} else if slices.ContainsFunc(rules, func(rule *config.Rule) bool {
			return !rule.Ignores(problem.DeviceMissing)
		}) {
			j.Doubts = append(j.Doubts, stillBooting(name+" is missing"))
		}
	}
}

func (j *judge) missingFinding(record *PortHistory) problem.Finding {
	message := j.lostWords(record) + record.pastWords()
	advice := "Check lspci and the kernel log: the card may have dropped off the bus, " +
		"or its driver may have been unloaded."
	if j.function(record.PCIAddress).Address != "" {
		advice = "The card is still on the PCI bus. Load its RDMA driver, and read the kernel log for why it failed."
	}
	return problem.Finding{
		Message: message,
		Advice: fmt.Sprintf("%s If it was removed on purpose, run `ib_exporter forget %s`.", advice,
			cmp.Or(record.PCIAddress, record.Device)),
	}
}

// pastWords are the clauses on what a lost port was. They are empty if the record's past is another card's.
func (p *PortHistory) pastWords() string {
	if p.namesOtherCard() {
		return ""
	}
	words := fmt.Sprintf("; its port %d was active before", p.Number)
	if p.best().Known() && !p.bestIsSum() {
		words += ", at " + p.best().String()
	}
	if p.Neighbor != (link.Neighbor{}) {
		words += "; cabled to " + p.Neighbor.String()
	}
	return words
}

// function returns the PCI function at this address if it is on the bus without an RDMA device, and
// otherwise the zero Function.
func (e *Evidence) function(address string) host.Function {
	if i := slices.IndexFunc(e.Host.Unattached, func(f host.Function) bool { return f.Address == address }); i >= 0 {
		return e.Host.Unattached[i]
	}
	return host.Function{}
}
