package sysfs

import (
	"regexp"
	"strings"
)

// hypervisors matches the vendor or product that hypervisors write into DMI.
var hypervisors = regexp.MustCompile(`(?i)qemu|\bkvm\b|vmware|virtual machine|virtualbox|innotek|\bxen\b|` +
	`bochs|bhyve|parallels|openstack|kubevirt|ovirt|\brhev\b|\bahv\b|cloud hypervisor|` +
	`google compute engine|amazon ec2|alibaba cloud ecs|droplet`)

func (s *source) isVirtualMachine() bool {
	vendor := s.once("class/dmi/id/sys_vendor")
	product := s.once("class/dmi/id/product_name")
	// EC2's bare-metal instances share its vendor; their product is like "c5n.metal".
	return hypervisors.MatchString(vendor+" "+product) && !strings.Contains(product, ".metal")
}
