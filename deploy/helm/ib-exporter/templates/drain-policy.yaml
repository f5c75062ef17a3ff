{{- if (.Values.drain).enabled }}
{{- $account := printf "%s-drain" (include "ib-exporter.name" .) }}
{{- $name := printf "%s.%s" $account .Release.Namespace }}
# A pod that drains may change only its own node, and there only its taint, annotation and condition.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [events]}
  matchConditions:
    - name: is-drain
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $account }}'
  variables:
    - {name: key, expression: "'ib-exporter.github.io/drained'"}
    # The API server puts the node's name in the token of each pod.
    - name: ownNode
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([''])[0]
    - {name: isEvent, expression: request.resource.resource == 'events'}
    - {name: after, expression: dyn(object)}
    - {name: before, expression: dyn(oldObject)}
    - {name: annotations, expression: "variables.after.metadata.?annotations.orValue({})"}
    - {name: oldAnnotations, expression: "variables.before.metadata.?annotations.orValue({})"}
  validations:
    - message: ib_exporter drain may touch only the node that its pod runs on
      reason: Forbidden
      expression: >-
        variables.isEvent
        ? variables.after.involvedObject.kind == 'Node' && variables.after.involvedObject.name == variables.ownNode
        : variables.after.metadata.name == variables.ownNode
    - message: ib_exporter drain may change only its own taint, whose effect is NoSchedule
      reason: Forbidden
      expression: >-
        variables.isEvent ||
        variables.after.spec.?taints.orValue([]).filter(t, t.key != variables.key || t.effect != 'NoSchedule') ==
        variables.before.spec.?taints.orValue([]).filter(t, t.key != variables.key || t.effect != 'NoSchedule')
    - message: ib_exporter drain may change only its own annotation
      reason: Forbidden
      expression: >-
        variables.isEvent || [variables.annotations, variables.oldAnnotations].all(either, either.all(name,
          name == variables.key || variables.annotations[?name] == variables.oldAnnotations[?name]))
    - message: ib_exporter drain may change only its own condition
      reason: Forbidden
      expression: >-
        variables.isEvent ||
        variables.after.status.?conditions.orValue([]).filter(c, c.type != 'RDMAProblem') ==
        variables.before.status.?conditions.orValue([]).filter(c, c.type != 'RDMAProblem')
    # This lists what may change, so it also covers the fields that Kubernetes adds later.
    - message: ib_exporter drain may change nothing else of a node
      reason: Forbidden
      expression: >-
        variables.isEvent || [variables.after, variables.before].all(either,
          ['metadata', 'spec', 'status'].all(part, either[part].all(field,
            field in ['annotations', 'managedFields', 'taints', 'conditions'] ||
            variables.after[part][?field] == variables.before[part][?field])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
