{{- if .Values.monitoring.enabled }}
{{- $metadata := include "berth.metadata" (dict "name" "berth" "namespace" .Release.Namespace "labels" .Values.monitoring.labels) }}
{{- $own := printf "{job=\"berth\", namespace=%q}" .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ $metadata }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
  endpoints:
    - port: http
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ $metadata }}
spec:
  groups:
    - name: berth
      rules:
        - alert: BerthHasNoLeader
          expr: absent(berth_leader{{ $own }} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Berth has no leader. Running workspaces carry on, but nothing starts and no Watcher makes attempts.
        - alert: BerthStoreUnavailable
          expr: berth_store_connected{{ $own }} == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Berth cannot use its database. Watchers wait, and fail at their deadlines.
        - alert: BerthKubernetesUnavailable
          expr: berth_kubernetes_connected{{ $own }} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Berth cannot reach or watch the API server. Its log says why.
        - alert: BerthLeaderFlaps
          expr: sum(increase(berth_leader_terms_total{{ $own }}[15m])) > 5
          labels: {severity: warning}
          annotations:
            summary: Berth keeps losing its Lease. Look for CPU throttling or a slow API server.
        - alert: BerthQueueBacksUp
          expr: berth_queue_depth{{ $own }} > 100
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Objects reach Berth faster than it reconciles them.
        - alert: BerthAttemptsAreLate
          expr: histogram_quantile(0.99, sum by (le) (rate(berth_watcher_lateness_seconds_bucket{{ $own }}[5m]))) > 2
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Watchers' attempts start over two seconds late. Look at berth_store_commit_seconds and at CPU.
{{- end }}
