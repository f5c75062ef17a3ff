package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

// Context is all that a verdict rests on besides sysfs. Its JSON is tree.ContextFile.
type Context struct {
	Time      time.Time     `json:"time"`
	BootGrace time.Duration `json:"boot_grace_ns"`
	Rules     []config.Rule `json:"rules,omitempty"`
	// History has the fields of the state file, with the running exporter's open problems.
	History state.Memory `json:"history"`
	// StateError says why the state file could not be read.
	StateError string           `json:"state_error,omitempty" anonymize:"drop"`
	Sources    monitor.Gathered `json:"sources"`
	Trial      *Trial           `json:"trial,omitempty"`
}

// ReadContext returns nil for an archive that holds sysfs alone.
func ReadContext(archive *tree.Archive) (*Context, error) {
	data, err := tree.ReadText(archive, tree.ContextFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	saved := &Context{}
	if err == nil {
		saved, err = decodeContext([]byte(data))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tree.ContextFile, err)
	}
	return saved, nil
}

func decodeContext(data []byte) (*Context, error) {
	saved := &Context{}
	if err := json.Unmarshal(data, saved); err != nil {
		return nil, err
	}
	if sweep := saved.Sources.Sweep; sweep != nil && slices.Contains(sweep.Subnets, nil) {
		return nil, errors.New("a subnet is null")
	}
	return saved, saved.History.Validate()
}

// encode indents for people to read, unless a sweep makes that too long.
func (c *Context) encode() (data []byte, err error) {
	if c.Sources.Sweep != nil {
		data, err = json.Marshal(c)
		return append(data, "\n\n"...), err
	}
	data, err = json.MarshalIndent(c, "", " ")
	return append(data, '\n'), err
}
