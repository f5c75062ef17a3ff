package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kingpin/v2"
	"github.com/google/renameio/v2"

	"github.com/ib-exporter/ib_exporter/internal/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

func addSnapshotCommand(app *kingpin.Application, env *environment) command {
	clause := app.Command("snapshot", "Save what the exporter reads of this host as a text archive, which --path.sysfs replays.")
	anonymize := clause.Flag("anonymize", "Replace GUIDs, addresses and the host name.").Bool()
	path := clause.Arg("file", "Where to save it, or - for standard output.").Required().String()
	return command{clause: clause, run: func(ctx context.Context) (int, error) {
		return env.inWorker(ctx, func() (int, error) { return 0, saveSnapshot(ctx, env, *path, *anonymize) })
	}}
}

func saveSnapshot(ctx context.Context, env *environment, path string, anonymize bool) error {
	data, err := takeSnapshot(ctx, env, anonymize)
	if err != nil {
		return err
	}
	if path == "" || path == "-" { // kingpin reads a lone "-" as empty.
		_, err = env.stdout.Write(data)
		return err
	}
	if err := replaceFile(path, data); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

func takeSnapshot(ctx context.Context, env *environment, anonymize bool) ([]byte, error) {
	files, err := env.openTree()
	if err != nil {
		return nil, err
	}
	_, replay := files.(*tree.Archive)
	node, err := env.node(&machine{tree: files, replay: replay})
	if err != nil {
		return nil, err
	}
	return snapshot.Take(ctx, files, snapshot.Options{Node: node, Allows: env.allows, Anonymize: anonymize})
}

// replaceFile leaves an old file whole if it fails. A pipe, a device or a link
// such as /dev/stdout is written to, never replaced.
func replaceFile(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644)
	}
	return renameio.WriteFile(path, data, 0o644)
}
