{{- /* None of these may write a status. A ProjectConfig sets limits for a whole namespace, so only admin may write it. */}}

{{- if .Values.cluster.userRoles }}
{{- $all := include "berth.resources" (list . "") | fromJsonArray }}
{{- $scales := include "berth.resources" (list . "scale") | fromJsonArray }}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}
{{- /* Without the admission policy, a HistoryRequest could carry a finalizer, which a viewer must not be able to set. */}}
{{- $historyRole := .Values.cluster.admissionPolicies | ternary "view" "edit" }}
{{- /* Kubernetes aggregates view into edit, and edit into admin. */}}
{{- range $role, $rule := dict
  "view" (dict "resources" (concat $all $scales) "verbs" (list "get" "list" "watch"))
  "edit" (dict "resources" (concat (without $all "projectconfigs") $scales) "verbs" $write)
  "admin" (dict "resources" (list "projectconfigs") "verbs" $write)
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.metadata" (dict
  "name" (print (include "berth.prefix" $) "-" $role)
  "labels" (dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true")
) }}
rules:
  - apiGroups: [berth.dev]
    resources: {{ toJson $rule.resources }}
    verbs: {{ toJson $rule.verbs }}
  {{- if eq $role $historyRole }}
  # For `berth history`. Without list and watch, nobody learns the random name of another's request.
  - apiGroups: [berth.dev]
    resources: [historyrequests]
    verbs: [create, get, delete]
  {{- end }}
{{- end }}
{{- end }}
