package config

import (
	"fmt"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
)

// File is a config file that can be read again while its rules are in use.
type File struct {
	path   string
	logger log.Logger

	mu     sync.Mutex
	rules  []Rule
	status ReloadStatus
}

// ReloadStatus is how reading the file has gone.
type ReloadStatus struct {
	Succeeded   bool
	LastSuccess time.Time
}

// Open reads the file for the first time.
func Open(path string, logger log.Logger) (*File, error) {
	file := &File{path: path, logger: logger}
	return file, file.Reload()
}

// Reload keeps the rules in force when it fails. It also does when the file has lost its list of ports, as after a
// half-done write or a template that came out empty.
func (f *File) Reload() error {
	rules, err := Load(f.path)
	lostItsList := err == nil && rules == nil && len(f.Rules()) > 0
	if lostItsList {
		err = fmt.Errorf(`%s: the file is empty of rules; to drop every rule, write "ports: []"`, f.path)
	}
	for _, warning := range warningsAbout(rules) {
		_ = level.Warn(f.logger).Log("msg", "A rule may match less than was meant", "file", f.path, "detail", warning)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status.Succeeded = err == nil
	if err == nil {
		f.rules = rules
		f.status.LastSuccess = time.Now()
	}
	return err
}

// Rules are the last good ones. They are shared: never modify them.
func (f *File) Rules() []Rule {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.rules
}

// Status reports on the last reload.
func (f *File) Status() ReloadStatus {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}
