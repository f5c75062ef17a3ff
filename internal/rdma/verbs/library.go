// Package verbs drives reliable connections through libibverbs, which it loads
// at run time. It needs neither cgo nor headers to build.
package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// LibraryName is the shared object that Load opens.
const LibraryName = "libibverbs.so.1"

// function is an entry point of the library. Its address is 0 when an optional
// one is missing.
type function struct {
	name    string
	address uintptr
}

// Library is libibverbs.
type Library struct {
	errnoLocation,
	getDeviceList, freeDeviceList, openDevice, closeDevice,
	queryDevice, queryPort, queryGID, queryGIDTable, queryPKey,
	allocPD, deallocPD, regMR, regMRWithOptions, deregMR,
	createChannel, destroyChannel, createCQ, destroyCQ, getCQEvent, ackCQEvents,
	createQP, modifyQP, destroyQP function
}

// stallVariable turns the mlx5 provider's workaround for Sandy Bridge CPUs on or off. While it is unset, each opening
// of a device reads all of /proc/cpuinfo (rdma-core's providers/mlx5/mlx5.c). On many x86 kernels that interrupts
// every busy CPU and sleeps (aperfmperf.c), and each probe opens a device.
const stallVariable = "MLX5_STALL_CQ_POLL"

// loaded is set once, since a library is never unloaded.
var loaded atomic.Pointer[Library]

// Load opens the library. A failure is not remembered, so a later call finds a library that has been installed
// meanwhile.
func Load() (*Library, error) {
	if library := loaded.Load(); library != nil {
		return library, nil
	}
	handle, err := purego.Dlopen(LibraryName, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	if err := os.Setenv(stallVariable, cmp.Or(os.Getenv(stallVariable), "0")); err != nil {
		return nil, err
	}
	var missing error
	optional := func(name string) function {
		address, _ := purego.Dlsym(handle, name)
		return function{name, address}
	}
	required := func(name string) function {
		found := optional(name)
		if found.address == 0 {
			missing = errors.Join(missing, fmt.Errorf("%s lacks %s", LibraryName, name))
		}
		return found
	}
	library := &Library{
		errnoLocation:    required("__errno_location"),
		getDeviceList:    required("ibv_get_device_list"),
		freeDeviceList:   required("ibv_free_device_list"),
		openDevice:       required("ibv_open_device"),
		closeDevice:      required("ibv_close_device"),
		queryDevice:      required("ibv_query_device"),
		queryPort:        required("ibv_query_port"),
		queryGID:         required("ibv_query_gid"),
		queryGIDTable:    optional("_ibv_query_gid_table"),
		queryPKey:        required("ibv_query_pkey"),
		allocPD:          required("ibv_alloc_pd"),
		deallocPD:        required("ibv_dealloc_pd"),
		regMR:            required("ibv_reg_mr"),
		regMRWithOptions: optional("ibv_reg_mr_iova2"),
		deregMR:          required("ibv_dereg_mr"),
		createChannel:    required("ibv_create_comp_channel"),
		destroyChannel:   required("ibv_destroy_comp_channel"),
		createCQ:         required("ibv_create_cq"),
		destroyCQ:        required("ibv_destroy_cq"),
		getCQEvent:       required("ibv_get_cq_event"),
		ackCQEvents:      required("ibv_ack_cq_events"),
		createQP:         required("ibv_create_qp"),
		modifyQP:         required("ibv_modify_qp"),
		destroyQP:        required("ibv_destroy_qp"),
	}
	if missing != nil {
		return nil, missing
	}
	loaded.Store(library)
	return library, nil
}

// call returns a function's result and errno. errno belongs to the thread, and
// purego does not capture it on Linux.
//
//go:uintptrescapes
func (l *Library) call(f function, args ...uintptr) (uintptr, syscall.Errno) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	location, _, _ := purego.SyscallN(l.errnoLocation.address)
	errno := at[int32](location)
	*errno = 0
	result, _, _ := purego.SyscallN(f.address, args...)
	return result, syscall.Errno(*errno)
}

// create calls a function that returns an object, or NULL and sets errno.
//
//go:uintptrescapes
func (l *Library) create(f function, args ...uintptr) (uintptr, error) {
	object, errno := l.call(f, args...)
	if object == 0 {
		return 0, fmt.Errorf("%s: %w", f.name, errno)
	}
	return object, nil
}

// do calls a function that returns 0 on success. On failure some return an
// errno, and others -1 with errno set.
//
//go:uintptrescapes
func (l *Library) do(f function, args ...uintptr) error {
	result, errno := l.call(f, args...)
	switch status := int32(result); {
	case status == 0:
		return nil
	case status > 0:
		errno = syscall.Errno(status)
	}
	return fmt.Errorf("%s: %w", f.name, errno)
}

// at views memory that the library owns, which Go never moves or frees.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }
