{{- /* Whoever writes a Watcher must be allowed to run its command, read its objects and read its Secrets. */}}

{{- define "berth.checks.watchers" }}
{{- $plurals := dict }}
{{- range include "berth.checkKinds" . | fromJsonArray }}
{{- $_ := set $plurals (print .group "/" .kind) .resource }}
{{- end }}
variables:
  # Which pod serves a DevContainer is not known yet, so it needs the right to exec into any.
  - name: pod
    expression: object.spec.?exec.?pod.orValue('')
  - name: target
    expression: object.spec.resource
  - name: group
    expression: "variables.target.apiVersion.contains('/') ? variables.target.apiVersion.split('/')[0] : ''"
  - name: kind
    expression: variables.target.kind.lowerAscii()
  # A policy cannot ask for a kind's resource. For one that is not listed, it assumes the regular plural.
  - name: resource
    expression: >-
      {{ toJson $plurals }}[?(variables.group + '/' + variables.target.kind)].orValue(
        variables.kind.matches('(s|x|z|ch|sh)$') ? variables.kind + 'es' :
        variables.kind.matches('[^aeiou]y$') ? variables.kind.substring(0, size(variables.kind) - 1) + 'ies' :
        variables.kind + 's')
  - name: verb
    expression: "has(variables.target.name) ? 'get' : 'list'"
  - name: secrets
    expression: object.spec.?http.?headers.orValue([]).filter(it, has(it.valueFrom)).map(it, it.valueFrom.secretKeyRef.name)
validations:
  - expression: >-
      !has(object.spec.exec) || authorizer.group('').resource('pods').subresource('exec')
        .namespace(request.namespace).name(variables.pod).check('create').allowed()
    reason: Forbidden
    messageExpression: >-
      'this Watcher runs a command, so you need the right to create pods/exec ' +
      (variables.pod == '' ? 'in this namespace' : 'for the pod ' + variables.pod)
  - expression: >-
      !has(object.spec.resource) || authorizer.group(variables.group).resource(variables.resource)
        .namespace(request.namespace).name(variables.target.?name.orValue('')).check(variables.verb).allowed()
    reason: Forbidden
    messageExpression: >-
      'this Watcher reads a ' + variables.target.kind + ', so you need the right to ' + variables.verb + ' ' + variables.resource +
      ' in this namespace; if that is not its plural, an administrator can list the kind in checkKinds'
  # One for each header that a Watcher may have: a loop would exceed the cost limit of a single expression.
  {{- range include "berth.crds" . | fromJsonArray }}
  {{- range dig "spec" "properties" "http" "properties" "headers" "maxItems" 0 (first .spec.versions).schema.openAPIV3Schema.properties | int | until }}
  - expression: >-
      size(variables.secrets) <= {{ . }} || authorizer.group('').resource('secrets')
        .namespace(request.namespace).name(variables.secrets[{{ . }}]).check('get').allowed()
    reason: Forbidden
    messageExpression: "'this Watcher sends the Secret ' + variables.secrets[{{ . }}] + ', so you need the right to get it'"
  {{- end }}
  {{- end }}
{{- end }}

{{- if .Values.cluster.admissionPolicies }}
{{- include "berth.policy" (dict "root" . "name" "watchers" "resources" (list "watchers" "watchers/status") "checks" "berth.checks.watchers") }}
{{- end }}
