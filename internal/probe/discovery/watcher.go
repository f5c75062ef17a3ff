// Package discovery turns host lists, peer files, Slurm's files and DNS names into the list of peers,
// and keeps it current.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// lookupInterval is how often a DNS name is resolved.
const lookupInterval = 30 * time.Second

// Config says where peers come from. The list is the union of all of it.
type Config struct {
	// Hosts are in the syntax of hostlist.ParseHosts.
	Hosts    []string
	Files    []string
	DNSNames []string
	// SlurmDir holds slurm.conf.
	SlurmDir    string
	DefaultPort int
	Resolver    *net.Resolver
}

// Empty reports whether no source of peers is given.
func (c Config) Empty() bool { return len(c.Hosts)+len(c.Files)+len(c.DNSNames)+len(c.SlurmDir) == 0 }

// Check parses the host lists, files and names. It resolves no name.
func (c Config) Check() error {
	watcher, err := NewWatcher(c, log.NewNopLogger())
	if err != nil {
		return err
	}
	for _, source := range watcher.sources {
		err = errors.Join(err, source.err)
	}
	if c.SlurmDir != "" {
		_, slurmErr := readSlurm(c.SlurmDir, c.DefaultPort, func(string) {})
		err = errors.Join(err, slurmErr)
	}
	return err
}

// SourceType is the value of the source label.
type SourceType string

// The types of source that are refreshed.
const (
	File SourceType = "file"
	DNS  SourceType = "dns"
)

// Health is how the refreshes of one type of source have gone.
type Health struct {
	Failures uint64
	// Failing is true while the last refresh of any such source has failed.
	Failing bool
}

// source is one file or DNS name.
type source struct {
	kind SourceType
	name string
	read func(context.Context) ([]string, error)
	// file is nil for a DNS name, and for Slurm's directory until Run.
	file *watch.File
	// addresses are from the last read that succeeded.
	addresses []string
	err       error
	failures  uint64
}

// Watcher keeps the peer list current.
type Watcher struct {
	logger log.Logger
	static []string

	mu      sync.Mutex
	sources []*source
	peers   []string
	changed func(peers []string)
}

// NewWatcher reads the host lists and files, and resolves nothing yet. A file
// that does not exist is a failed refresh, since it may be written later; any
// other bad input is an error.
func NewWatcher(config Config, logger log.Logger) (*Watcher, error) {
	static, err := hostlist.ParseHosts(config.DefaultPort, config.Hosts...)
	if err != nil {
		return nil, err
	}
	w := &Watcher{logger: logger, static: static, changed: func([]string) {}}
	for _, text := range config.DNSNames {
		name, err := parseDNSName(text, config.DefaultPort)
		if err != nil {
			return nil, err
		}
		w.sources = append(w.sources, &source{kind: DNS, name: text, read: func(ctx context.Context) ([]string, error) {
			return name.lookUp(ctx, config.Resolver)
		}})
	}
	if config.SlurmDir != "" { // It is first read by Run, so that nothing in it can stop the exporter.
		slurm := &source{kind: File, name: config.SlurmDir}
		slurm.read = func(context.Context) ([]string, error) {
			return readSlurm(config.SlurmDir, config.DefaultPort, slurm.file.Also)
		}
		w.sources = append(w.sources, slurm)
	}
	for _, path := range config.Files {
		file := &source{kind: File, name: path, file: watch.NewFile(path)}
		file.read = func(context.Context) ([]string, error) { return readFile(path, config.DefaultPort) }
		file.addresses, file.err = file.read(context.Background())
		unwritten := errors.Is(file.err, fs.ErrNotExist) || errors.Is(file.err, errUnwritten)
		if file.err != nil && !unwritten {
			return nil, file.err
		}
		w.sources = append(w.sources, file)
	}
	w.peers, err = w.merge()
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Run calls changed with the list, at once and whenever it changes, until ctx
// ends. The list is sorted as text and shared: never modify it.
func (w *Watcher) Run(ctx context.Context, changed func(peers []string)) {
	w.changed = changed
	changed(w.peers)
	var watchers sync.WaitGroup // One each, so that a hung mount or resolver holds up no other source.
	for _, source := range w.sources {
		watchers.Go(func() { w.follow(ctx, source) })
	}
	<-ctx.Done()
	watchers.Wait()
}

// Health reports on each type of source that is in use.
func (w *Watcher) Health() map[SourceType]Health {
	w.mu.Lock()
	defer w.mu.Unlock()
	byType := map[SourceType]Health{}
	for _, source := range w.sources {
		sum := byType[source.kind]
		sum.Failures += source.failures
		sum.Failing = sum.Failing || source.err != nil
		byType[source.kind] = sum
	}
	return byType
}

// follow refreshes one source until ctx ends.
func (w *Watcher) follow(ctx context.Context, s *source) {
	refresh := func() error {
		addresses, err := s.read(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return w.update(s, addresses, err)
	}
	if s.kind == File {
		// A file that was missing at the start is tried again at once, so that its failure is logged and counted.
		unread := s.file == nil || s.err != nil
		if s.file == nil {
			s.file = watch.NewFile(s.name)
		}
		s.file.Follow(ctx, func() error { unread = false; return refresh() }, func() bool { return unread })
		return
	}
	ticker := time.NewTicker(lookupInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		_ = refresh() // The error is logged and counted.
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// update takes in one read of a source, and returns why it failed. On any error the source's last list stays.
func (w *Watcher) update(s *source, addresses []string, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && !slices.Equal(addresses, s.addresses) {
		err = w.replace(s, addresses)
	}
	alreadyLogged := s.err != nil && s.failures > 0
	if err != nil && !alreadyLogged {
		_ = level.Warn(w.logger).Log("msg", "Cannot refresh peers; keeping the last list", "source", s.name, "err", err)
	}
	s.err = err
	if err != nil {
		s.failures++
	}
	return err
}

func (w *Watcher) replace(s *source, addresses []string) error {
	last := s.addresses
	s.addresses = addresses
	peers, err := w.merge()
	if err != nil {
		s.addresses = last
		return err
	}
	if len(addresses) == 0 {
		_ = level.Warn(w.logger).Log("msg", "A source lists no peers any more", "source", s.name)
	}
	if !slices.Equal(peers, w.peers) {
		_ = level.Info(w.logger).Log("msg", "The peer list changed", "source", s.name, "peers", len(peers))
		w.peers = peers
		w.changed(peers)
	}
	return nil
}

func (w *Watcher) merge() ([]string, error) {
	peers := slices.Clone(w.static)
	for _, source := range w.sources {
		peers = append(peers, source.addresses...)
	}
	slices.Sort(peers)
	peers = slices.Compact(peers)
	if len(peers) > hostlist.MaxHosts {
		return nil, fmt.Errorf("all sources of peers together: %w", hostlist.ErrTooManyHosts)
	}
	return peers, nil
}
