package monitor

import (
	"reflect"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Evidence is what is known at one moment of a host, and of the fabric that it sweeps.
type Evidence struct {
	node.Evidence
	Fabric fabric.Evidence
}

// Gathered is the evidence of all background sources. Its JSON is a snapshot's.
type Gathered struct {
	node.Gathered
	fabric.Evidence
}

// OfSources returns the part of the evidence that the sources added.
func (e *Evidence) OfSources() Gathered { return Gathered{e.Gathered, e.Fabric} }

// Overlay replaces the evidence of each source that saved has.
func (e *Evidence) Overlay(saved *Gathered) {
	copySetFields(&e.Gathered, &saved.Gathered)
	copySetFields(&e.Fabric, &saved.Evidence)
}

func copySetFields[Struct any](to, from *Struct) {
	target := reflect.ValueOf(to).Elem()
	for field, value := range reflect.ValueOf(from).Elem().Fields() {
		if !value.IsZero() {
			target.FieldByIndex(field.Index).Set(value)
		}
	}
}
