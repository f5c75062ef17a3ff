package kubernetes

import "time"

// These types have the few fields that drain reads or writes. With no others set, each is also its own patch.

type node struct {
	Metadata metadata   `json:"metadata,omitzero"`
	Spec     *nodeSpec  `json:"spec,omitempty"`
	Status   nodeStatus `json:"status,omitzero"`
}

type metadata struct {
	Name         string `json:"name,omitempty"`
	GenerateName string `json:"generateName,omitempty"`
	// ResourceVersion makes a patch fail if the object has changed since.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Annotations has nil for one that a patch removes.
	Annotations map[string]*string `json:"annotations,omitempty"`
}

type nodeSpec struct {
	Taints []taint `json:"taints"`
}

// taint is a map so that the taints of others are written back whole, whatever fields they have.
type taint map[string]any

type nodeStatus struct {
	Conditions []condition `json:"conditions,omitempty"`
}

type condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason"`
	Message            string    `json:"message"`
	LastHeartbeatTime  time.Time `json:"lastHeartbeatTime"`
	LastTransitionTime time.Time `json:"lastTransitionTime"`
}

type nodeList struct {
	Metadata struct {
		Continue string `json:"continue"`
	} `json:"metadata"`
	Items []node `json:"items"`
}

type daemonSet struct {
	Status struct {
		DesiredNumberScheduled int `json:"desiredNumberScheduled"`
	} `json:"status"`
}

type event struct {
	Metadata       metadata    `json:"metadata"`
	InvolvedObject reference   `json:"involvedObject"`
	Type           string      `json:"type"`
	Reason         string      `json:"reason"`
	Message        string      `json:"message"`
	Source         eventSource `json:"source"`
	Count          int         `json:"count"`
	FirstTimestamp time.Time   `json:"firstTimestamp"`
	LastTimestamp  time.Time   `json:"lastTimestamp"`
}

type reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	UID  string `json:"uid"`
}

type eventSource struct {
	Component string `json:"component"`
	Host      string `json:"host"`
}
