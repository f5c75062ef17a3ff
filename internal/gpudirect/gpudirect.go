// Package gpudirect judges the paths between a host's GPUs and its adapters. The same reading is a fault on one
// platform and prescribed on another, so each check says where it applies. It does no I/O.
package gpudirect

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// named is how many things a sentence spells out.
const named = 8

// Adapter is one that jobs are meant to use, with the verdict on its paths.
type Adapter struct {
	*host.Device
	// Active is false while none of its ports is. Its faults then do not count.
	Active bool
	// Ignored is true if the config turns this verdict off for it.
	Ignored bool

	// ServesGPUs is false if each GPU has a nearer adapter.
	ServesGPUs bool
	ACS        ACSState
	// Resting names the links that cannot be judged until they are at full speed, as a finding would name them.
	Resting []string
	// switched are the GPUs that have no nearer adapter, and share a PCIe switch with this one.
	switched []*host.Endpoint
	faults   []fault
}

type fault struct{ seen, advice string }

// Finding words all of the adapter's faults.
func (a *Adapter) Finding() problem.Finding {
	if len(a.faults) == 0 {
		return problem.Finding{}
	}
	var seen []string
	var advice stats.Groups[string, struct{}]
	for _, fault := range a.faults {
		seen = append(seen, fault.seen)
		advice.Add(fault.advice, struct{}{})
	}
	return problem.Finding{Message: a.Name + ": " + text.Join("; ", seen...), Advice: text.Join(" ", advice.Keys()...)}
}

// Verdict is the judgement of one host's paths.
type Verdict struct {
	Adapters []Adapter
	notes    stats.Groups[note, string]
}

// note is a sentence with a gap for the things that it is true of.
type note struct{ before, after string }

// Notes say what is worth knowing but is no problem.
func (v *Verdict) Notes() (notes []string) {
	for note, names := range v.notes.All() {
		notes = append(notes, note.before+" "+text.List(names, named)+note.after)
	}
	return notes
}

// Evidence is what the paths are judged by.
type Evidence struct {
	Host *host.Host
	// Adapters have their first three fields set.
	Adapters []Adapter
	// Lost are the PCI paths of the Data Direct functions that are gone.
	Lost []string
}

type judge struct {
	Verdict
	host  *host.Host
	paths *host.GPUPaths
}

// checks apply to every host, and bareMetalChecks only where isolation is not wanted and PCIe's figures are real.
var (
	checks          = []func(*judge){(*judge).peerMemory, (*judge).dataDirectDriver}
	bareMetalChecks = map[host.Processor][]func(*judge){
		host.X86:   {(*judge).acs, (*judge).gpuLinks, (*judge).dataDirectLinks, (*judge).iommu, (*judge).readRequests},
		host.Grace: {(*judge).dataDirectLinks, (*judge).dataDirectGroups},
	}
)

// Judge gives each adapter its faults. A fault of a GPU goes to the first of its nearest adapters.
func Judge(e Evidence) Verdict {
	j := &judge{Verdict: Verdict{Adapters: e.Adapters}, paths: e.Host.GPUPaths, host: e.Host}
	if len(j.Adapters) == 0 || len(e.Host.GPUs) == 0 {
		return j.Verdict
	}
	if j.paths == nil {
		for i := range j.Adapters {
			j.noteOn(&j.Adapters[i], note{"The paths from the GPUs could not be read for", "."})
		}
		return j.Verdict
	}
	j.pair()
	for _, check := range checks {
		check(j)
	}
	if j.paths.BareMetal && !j.paths.Isolates {
		for _, check := range bareMetalChecks[j.paths.Processor] {
			check(j)
		}
	}
	j.lostDataDirect(e.Lost)
	return j.Verdict
}

// pair gives each GPU to its nearest adapters, which are those that NCCL picks.
func (j *judge) pair() {
	for g := range j.paths.GPUs {
		gpu := &j.paths.GPUs[g]
		nearest := j.host.Closeness(j.speakerFor(gpu.PCIPlace).PCIPlace, gpu.PCIPlace)
		for i := range j.Adapters {
			adapter := &j.Adapters[i]
			if j.host.Closeness(adapter.PCIPlace, gpu.PCIPlace) < nearest {
				continue
			}
			adapter.ServesGPUs = true
			if host.ForkOf(adapter.PCIPlace, gpu.PCIPlace).AtSwitch() {
				adapter.switched = append(adapter.switched, gpu)
			}
		}
	}
}

// speakerFor returns the first of the adapters that are nearest to a place.
func (j *judge) speakerFor(place host.PCIPlace) (speaker *Adapter) {
	nearest := -1
	for i := range j.Adapters {
		if closeness := j.host.Closeness(j.Adapters[i].PCIPlace, place); closeness > nearest {
			nearest = closeness
			speaker = &j.Adapters[i]
		}
	}
	return speaker
}

func (a *Adapter) blame(seen, advice string) {
	a.ServesGPUs = true
	a.faults = append(a.faults, fault{seen, advice})
}

func (j *judge) noteOn(adapter *Adapter, about note) { j.noteFor(adapter, about, adapter.Name) }

// noteFor makes a note about something else, unless the adapter that speaks for it is not judged.
func (j *judge) noteFor(speaker *Adapter, about note, name string) {
	if speaker.Active && !speaker.Ignored {
		j.notes.Add(about, name)
	}
}

// gpuNames are as nvidia-smi and DCGM write them.
func gpuNames(gpus ...*host.Endpoint) string {
	names := make([]string, len(gpus))
	for i, gpu := range gpus {
		names[i] = host.BusID(gpu.Address())
	}
	if len(names) == 1 {
		return "GPU " + names[0]
	}
	return "GPUs " + text.List(names, named)
}
