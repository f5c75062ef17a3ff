// Package kubernetes takes a node out of service with a NoSchedule taint, and says why in an annotation, a condition
// and events. It evicts nothing. The chart's admission policy lists the same names.
package kubernetes

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/drain"
)

const (
	// key is that of the taint, and of the annotation that holds its reason.
	key           = "ib-exporter.github.io/drained"
	conditionType = "RDMAProblem"
	// metadataOnly spares the API server the nodes' status, which is most of their size.
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// Node implements drain.Scheduler.
type Node struct {
	API  *API
	Name string
	// DaemonSet is the exporter's, as NAMESPACE/NAME. If it is empty, every node counts as one that runs the exporter.
	DaemonSet string

	// seen is the node as it was last read or written.
	seen node
}

func (n *Node) path() string { return "/api/v1/nodes/" + url.PathEscape(n.Name) }

func (t taint) isOurs() bool { return t["key"] == key && t["effect"] == "NoSchedule" }

func (n *node) taints() []taint {
	if n.Spec == nil {
		return nil
	}
	return n.Spec.Taints
}

func (n *node) isTainted() bool { return slices.ContainsFunc(n.taints(), taint.isOurs) }

func (n *node) claim() *drain.Claim {
	if reason := n.Metadata.Annotations[key]; reason != nil {
		return drain.ParseReason(n.Metadata.Name, *reason)
	}
	return nil
}

// exchange makes a call whose answer is the node.
func (n *Node) exchange(ctx context.Context, c call) error {
	var answer node
	c.result = &answer
	if err := n.API.do(ctx, c); err != nil {
		return err
	}
	n.seen = answer
	return nil
}

// Look implements drain.Scheduler. A cordon or another taint is no obstacle, since ours stands beside it.
func (n *Node) Look(ctx context.Context) (standing drain.Standing, err error) {
	if err := n.exchange(ctx, call{method: http.MethodGet, path: n.path()}); err != nil || !n.seen.isTainted() {
		return standing, err
	}
	standing.Claim = n.seen.claim()
	if standing.Claim == nil {
		standing.HandsOff = "someone else has set the taint, or changed its annotation"
	}
	return standing, nil
}

// Count implements drain.Scheduler. A list that names no resourceVersion is the most recent, in all of its pages.
func (n *Node) Count(ctx context.Context) (*drain.Census, error) {
	pool := drain.Pool{Name: "the cluster"}
	query := url.Values{"limit": {"500"}}
	for {
		var page nodeList
		path := "/api/v1/nodes?" + query.Encode()
		list := call{method: http.MethodGet, path: path, accept: metadataOnly, result: &page}
		if err := n.API.do(ctx, list); err != nil {
			return nil, err
		}
		pool.Size += len(page.Items)
		for _, other := range page.Items {
			if claim := other.claim(); claim != nil && other.Metadata.Name != n.Name {
				pool.Out = append(pool.Out, drain.Drained{Node: other.Metadata.Name, Since: claim.Since})
			}
		}
		if page.Metadata.Continue == "" {
			break
		}
		query.Set("continue", page.Metadata.Continue)
	}
	census := &drain.Census{Cluster: pool}
	if n.DaemonSet == "" {
		return census, nil
	}
	var exporters daemonSet
	namespace, name, _ := strings.Cut(n.DaemonSet, "/")
	path := "/apis/apps/v1/namespaces/" + url.PathEscape(namespace) + "/daemonsets/" + url.PathEscape(name)
	if err := n.API.do(ctx, call{method: http.MethodGet, path: path, result: &exporters}); err != nil {
		return nil, err
	}
	pool.Name = "DaemonSet " + name
	pool.Size = exporters.Status.DesiredNumberScheduled
	census.Partitions = []drain.Pool{pool}
	return census, nil
}

// Drain implements drain.Scheduler.
func (n *Node) Drain(ctx context.Context, reason string) error { return n.mark(ctx, &reason) }

// Resume implements drain.Scheduler.
func (n *Node) Resume(ctx context.Context) error { return n.mark(ctx, nil) }

// mark sets the taint and its annotation in one write, or without a reason removes both.
func (n *Node) mark(ctx context.Context, reason *string) error {
	taints := slices.DeleteFunc(slices.Clone(n.seen.taints()), taint.isOurs)
	if reason != nil {
		taints = append(taints, taint{"key": key, "effect": "NoSchedule"})
	}
	patch := node{Spec: &nodeSpec{taints}}
	patch.Metadata.ResourceVersion = n.seen.Metadata.ResourceVersion
	patch.Metadata.Annotations = map[string]*string{key: reason}
	return n.exchange(ctx, call{method: http.MethodPatch, path: n.path(), body: patch})
}

// Tell implements drain.Scheduler. A node that has never had an incident gets no condition, and so costs no write.
func (n *Node) Tell(ctx context.Context, outcome drain.Outcome) error {
	// A person who removes the taint leaves its annotation, by which other nodes would count this one as out.
	if n.seen.Metadata.Annotations[key] != nil && !n.seen.isTainted() {
		if err := n.Resume(ctx); err != nil {
			return err
		}
	}
	shown := conditionOf(drain.Outcome{State: drain.InService})
	isOurs := func(c condition) bool { return c.Type == conditionType }
	if i := slices.IndexFunc(n.seen.Status.Conditions, isOurs); i >= 0 {
		shown = n.seen.Status.Conditions[i]
	}
	wanted := conditionOf(outcome)
	hasNewWords := wanted.Status == "True" && wanted.Message != shown.Message
	if wanted.Reason == shown.Reason && !hasNewWords {
		return nil
	}
	if wanted.Status == shown.Status {
		wanted.LastTransitionTime = shown.LastTransitionTime
	}
	patch := node{Status: nodeStatus{[]condition{wanted}}}
	if err := n.exchange(ctx, call{method: http.MethodPatch, path: n.path() + "/status", body: patch}); err != nil {
		return err
	}
	if wanted.Reason == shown.Reason {
		return nil
	}
	return n.announce(ctx, wanted)
}

func conditionOf(outcome drain.Outcome) condition {
	reasons := map[drain.State]string{
		drain.InService: "NoRDMAProblem", drain.Out: "Drained",
		drain.HeldBack: "DrainLimitReached", drain.LeftAlone: "LeftAlone",
	}
	now := time.Now().UTC().Truncate(time.Second)
	wanted := condition{
		Type: conditionType, Status: "True", Reason: reasons[outcome.State], Message: outcome.Words,
		LastHeartbeatTime: now, LastTransitionTime: now,
	}
	if outcome.State == drain.InService {
		wanted.Status = "False"
	}
	return wanted
}

// announce records an event as the kubelet does: in the namespace default, and with the node's name for its UID, by
// which `kubectl describe node` finds it.
func (n *Node) announce(ctx context.Context, changed condition) error {
	record := event{
		Metadata:       metadata{GenerateName: n.Name + "-"},
		InvolvedObject: reference{Kind: "Node", Name: n.Name, UID: n.Name},
		Type:           "Warning", Reason: changed.Reason, Message: changed.Message,
		Source: eventSource{Component: "ib-exporter", Host: n.Name},
		Count:  1, FirstTimestamp: changed.LastHeartbeatTime, LastTimestamp: changed.LastHeartbeatTime,
	}
	if changed.Status == "False" {
		record.Type = "Normal"
	}
	return n.API.do(ctx, call{method: http.MethodPost, path: "/api/v1/namespaces/default/events", body: record})
}
