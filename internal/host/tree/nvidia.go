package tree

import (
	"bytes"
	"os"
)

// TopologyOverrideFile holds the value of the NVIDIA driver's GrdmaPciTopoCheckOverride, if it has that parameter.
const TopologyOverrideFile = "host/nvidia/topology_override"

func topologyOverride(buffer []byte) ([]byte, error) {
	parameters, err := os.ReadFile("/proc/driver/nvidia/params")
	for line := range bytes.Lines(parameters) {
		if value, found := bytes.CutPrefix(line, []byte("GrdmaPciTopoCheckOverride: ")); found {
			return append(buffer, value...), nil
		}
	}
	return buffer, err
}
