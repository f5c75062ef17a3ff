// Package verbs checks the probes against libibverbs' real headers: the layout
// of each structure, and what is handed to a stand-in library that is compiled
// with them. The stand-in is the only InfiniBand link layer that any test has.
package verbs
