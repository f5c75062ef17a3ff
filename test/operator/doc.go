// Package operator installs the chart into a real API server, with and without the Prometheus Operator's CRDs, and
// reads what it made with the types of Kubernetes and of the operator. No operator runs. It is a module of its own,
// so that the exporter depends on neither.
package operator
