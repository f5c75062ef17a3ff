// Package descriptors ends a process that has too few file descriptors to start.
//
// Libraries open files as they are initialised, and the Go runtime then crashes
// with exit code 2, which a scheduler takes for a critical verdict. This package
// imports only syscall, so that it is initialised before them.
package descriptors

import (
	"syscall"
)

// couldNotTell is the exit code of problem.LevelUnknown.
const couldNotTell = 3

func init() {
	var ends [2][2]int // A file, the poller and its wake-up take three.
	for i := range ends {
		if err := syscall.Pipe(ends[i][:]); err != nil {
			_, _ = syscall.Write(syscall.Stderr,
				[]byte("ib_exporter: error: "+err.Error()+"; raise ulimit -n or LimitNOFILE\n"))
			syscall.Exit(couldNotTell)
		}
	}
	for _, pipe := range ends {
		_ = syscall.Close(pipe[0])
		_ = syscall.Close(pipe[1])
	}
}
