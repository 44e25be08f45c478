{{- /*
The operator responds to every HistoryRequest, so this decides who may read what: the author needs the right that the
same route of the HTTP API needs. It covers all namespaces, because the role view may create these objects in all.
*/}}

{{- define "berth.checks.history" }}
variables:
  - name: path
    expression: object.spec.path.split('/')
  - name: verb
    expression: "size(variables.path) > 1 ? 'get' : 'list'"
validations:
  - expression: >-
      object.spec.path == 'health' || authorizer.group('berth.dev').resource(variables.path[0])
        .namespace(request.namespace).name(variables.path[?1].orValue('')).check(variables.verb).allowed()
    reason: Forbidden
    messageExpression: >-
      request.userInfo.username + ' may not ' + variables.verb + ' ' + variables.path[0] +
      '.berth.dev in the namespace ' + request.namespace
  # The author may be only a viewer, who must not be able to block the deletion of a namespace or of another object.
  - expression: "!has(object.metadata.finalizers) && !has(object.metadata.ownerReferences)"
    reason: Forbidden
    message: a HistoryRequest cannot have finalizers or owners
{{- end }}

{{- if .Values.cluster.admissionPolicies }}
{{- include "berth.policy" (dict "root" . "name" "history" "when" "oldObject == null" "allNamespaces" true "resources" (list "historyrequests") "checks" "berth.checks.history") }}
{{- end }}
