package mad

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Why a port cannot be used.
var (
	ErrNoLibrary = errors.New("cannot load libibumad (package libibumad3 or libibumad)")
	ErrNoAccess  = errors.New("cannot open its umad device (is ib_umad loaded, " +
		"and may this user write to /dev/infiniband/umad*?)")
	// ErrNoManagement is what a port gives for a class whose queue pair it lacks.
	ErrNoManagement = errors.New("the port cannot send management packets")
)

// functions are the calls into libibumad. None of them opens an issm device,
// which would announce a subnet manager.
type functions struct {
	openPort   func(device string, port int32) int32
	closePort  func(fd int32) int32
	register   func(fd, class, version int32, rmppVersion uint8, methods unsafe.Pointer) int32
	unregister func(fd, agent int32) int32
	size       func() uintptr
	// These run for every packet, so they are called without reflection.
	setAddress, send, poll, receive, status uintptr
}

func load() (*functions, error) {
	handle, err := purego.Dlopen("libibumad.so.3", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoLibrary, err)
	}
	var openPort, closePort, register, unregister, size uintptr
	f := &functions{}
	for name, address := range map[string]*uintptr{
		"umad_open_port": &openPort, "umad_close_port": &closePort, "umad_size": &size,
		"umad_register": &register, "umad_unregister": &unregister, "umad_set_addr": &f.setAddress,
		"umad_send": &f.send, "umad_poll": &f.poll, "umad_recv": &f.receive, "umad_status": &f.status,
	} {
		if *address, err = purego.Dlsym(handle, name); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoLibrary, err)
		}
	}
	purego.RegisterFunc(&f.openPort, openPort)
	purego.RegisterFunc(&f.closePort, closePort)
	purego.RegisterFunc(&f.register, register)
	purego.RegisterFunc(&f.unregister, unregister)
	purego.RegisterFunc(&f.size, size)
	return f, nil
}

// Library is libibumad, loaded on first use. The zero value is ready.
type Library struct {
	mutex     sync.Mutex
	functions *functions
	// turns has a channel for each port, which is full while the port is in use.
	turns map[host.PortID]chan struct{}
}

// Use lends a local port to work, and holds its device open no longer than
// that. Users of one port take turns, so their Limits do not add up.
func (l *Library) Use(ctx context.Context, id host.PortID, work func(Transport) error) error {
	f, turn, err := l.prepare(id)
	if err != nil {
		return err
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	fd := f.openPort(id.Device, int32(id.Number))
	if fd < 0 { // libibumad reports every failure of open(2) as EIO.
		return ErrNoAccess
	}
	defer f.closePort(fd)
	p := &port{functions: f, fd: fd, headerSize: f.size(), agents: map[byte]int32{}}
	defer func() {
		for _, agent := range p.agents {
			f.unregister(fd, agent)
		}
	}()
	return work(p)
}

func (l *Library) prepare(id host.PortID) (*functions, chan struct{}, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.functions == nil {
		f, err := load()
		if err != nil {
			return nil, nil, err
		}
		l.functions = f
		l.turns = map[host.PortID]chan struct{}{}
	}
	if l.turns[id] == nil {
		l.turns[id] = make(chan struct{}, 1)
	}
	return l.functions, l.turns[id], nil
}

const (
	// maxHeaderSize is sizeof(struct ib_user_mad). umad_size may give less.
	maxHeaderSize = 64
	// generalQKey is the well-known Q_Key of queue pair 1.
	generalQKey = 0x80010000
)

// port is an open umad device.
type port struct {
	*functions
	// buffer is a header and a packet. It follows a pointer, which aligns it.
	buffer     [maxHeaderSize + len(Packet{})]byte
	headerSize uintptr
	fd         int32
	length     int32
	// agents are by class.
	agents map[byte]int32
}

// agent registers a class when it is first used. A multi-plane port has only
// queue pair 1, and each of its planes only queue pair 0.
func (p *port) agent(class byte) (int32, error) {
	agent, known := p.agents[class]
	if !known {
		agent = p.register(p.fd, int32(class), 1, 0, nil)
		if agent < 0 {
			return 0, ErrNoManagement
		}
		p.agents[class] = agent
	}
	return agent, nil
}

func (p *port) Send(request *Packet, lid uint16, timeout time.Duration) error {
	agent, err := p.agent(request[1])
	if err != nil {
		return err
	}
	queuePair := uintptr(1)
	key := uintptr(generalQKey)
	if request[1] == classDirectedRoute {
		queuePair = 0
		key = 0
	}
	clear(p.buffer[:p.headerSize])
	copy(p.buffer[p.headerSize:], request[:])
	const serviceLevel, retries = 0, 0
	purego.SyscallN(p.setAddress, uintptr(unsafe.Pointer(&p.buffer)), uintptr(lid), queuePair, serviceLevel, key)
	result, _, _ := purego.SyscallN(p.send, uintptr(p.fd), uintptr(agent), uintptr(unsafe.Pointer(&p.buffer)),
		uintptr(len(request)), milliseconds(timeout), retries)
	return failure("umad_send", result)
}

func (p *port) Receive(into *Packet, wait time.Duration) (Arrival, error) {
	// umad_poll fails on a timeout or a signal. A removed device counts as
	// readable, and fails in umad_recv.
	if result, _, _ := purego.SyscallN(p.poll, uintptr(p.fd), milliseconds(wait)); int32(result) < 0 {
		return Nothing, nil
	}
	clear(p.buffer[:])
	p.length = int32(len(into))
	const noWait = 0
	result, _, _ := purego.SyscallN(p.receive, uintptr(p.fd), uintptr(unsafe.Pointer(&p.buffer)),
		uintptr(unsafe.Pointer(&p.length)), noWait)
	if err := failure("umad_recv", result); err != nil {
		return Nothing, err
	}
	copy(into[:], p.buffer[p.headerSize:])
	if status, _, _ := purego.SyscallN(p.status, uintptr(unsafe.Pointer(&p.buffer))); int32(status) != 0 {
		return Lost, nil
	}
	if int(p.length) < len(into) && into[1] != classDirectedRoute {
		return Truncated, nil
	}
	return Reply, nil
}

// milliseconds rounds up: to the kernel, a timeout of 0 means that no reply is wanted.
func milliseconds(d time.Duration) uintptr {
	return uintptr((d + time.Millisecond - 1) / time.Millisecond)
}

// failure reads a C int that is a negated errno when it is below zero.
func failure(function string, result uintptr) error {
	if code := int32(result); code < 0 {
		return fmt.Errorf("%s: %w", function, syscall.Errno(-code))
	}
	return nil
}
