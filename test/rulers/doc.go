// Package rulers evaluates the shipped rules with the query engine and the templates of Prometheus 3, in virtual time.
//
// It is a module of its own, so that the exporter does not depend on Prometheus. It leaves out Prometheus's rules
// and tsdb packages, which import the libraries of three clouds; ruler_test.go and store_test.go stand in for them.
package rulers
