package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/drain/kubernetes"
	"github.com/ib-exporter/ib_exporter/internal/drain/slurm"
	"github.com/ib-exporter/ib_exporter/internal/web/httpclient"
)

func addSlurmFlags(clause *kingpin.CmdClause) connectFunc {
	directory := clause.Flag("state-dir", "Where the health check noted its drains when it was a shell script.").
		Default("/var/lib/ib_exporter-slurm").String()
	return func(env *environment) (drain.Scheduler, string, error) {
		shortName, _, _ := strings.Cut(env.nodeName(), ".")
		name := cmp.Or(os.Getenv("SLURMD_NODENAME"), env.host.NodeName, shortName)
		return &slurm.Node{Name: name, ScriptDirectory: *directory}, name, nil
	}
}

type kubernetesFlags struct{ daemonSet, url, httpConfigFile string }

func addKubernetesFlags(clause *kingpin.CmdClause) connectFunc {
	f := &kubernetesFlags{}
	clause.Flag("daemonset", "The exporter's DaemonSet, of whose nodes --max-drained is a percentage. "+
		"The default is all nodes.").PlaceHolder("NAMESPACE/NAME").StringVar(&f.daemonSet)
	clause.Flag("kubernetes.url", "The API server, outside a pod.").PlaceHolder("URL").StringVar(&f.url)
	clause.Flag("kubernetes.http-config-file", "Credentials and TLS settings for it, as in Prometheus's http_config.").
		PlaceHolder("FILE").StringVar(&f.httpConfigFile)
	return f.connect
}

func (f *kubernetesFlags) connect(env *environment) (drain.Scheduler, string, error) {
	if namespace, name, _ := strings.Cut(f.daemonSet, "/"); f.daemonSet != "" && (namespace == "" || name == "") {
		return nil, "", fmt.Errorf("--daemonset wants NAMESPACE/NAME, not %q", f.daemonSet)
	}
	address, settings, err := f.server()
	if err != nil {
		return nil, "", err
	}
	// 10,000 sound nodes would otherwise each hold a connection to the API server.
	client, err := httpclient.New(settings, config.WithKeepAlivesDisabled())
	if err != nil {
		return nil, "", fmt.Errorf("credentials for Kubernetes: %w", err)
	}
	api := &kubernetes.API{URL: strings.TrimSuffix(address, "/"), HTTP: client}
	return &kubernetes.Node{API: api, Name: env.nodeName(), DaemonSet: f.daemonSet}, env.nodeName(), nil
}

func (f *kubernetesFlags) server() (address string, settings config.HTTPClientConfig, err error) {
	if f.url == "" && f.httpConfigFile == "" {
		return kubernetes.InCluster()
	}
	if !strings.HasPrefix(f.url, "https://") && !strings.HasPrefix(f.url, "http://") {
		return "", settings, fmt.Errorf("--kubernetes.url must begin with https:// or http://, unlike %q", f.url)
	}
	if settings, err = httpclient.Load(f.httpConfigFile); err != nil {
		return "", settings, fmt.Errorf("--kubernetes.http-config-file: %w", err)
	}
	return f.url, settings, nil
}
