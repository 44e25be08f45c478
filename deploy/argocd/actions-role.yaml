# Argo CD runs actions as argocd-server, which may get and patch anything but create almost nothing. Berth's admission
# policies require the same rights of it as of any user. Leave this out if you do not want the actions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-argocd-actions
rules:
  - apiGroups: ['']
    resources: [pods, pods/exec]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-argocd-actions
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-argocd-actions }
subjects:
  - { kind: ServiceAccount, name: argocd-server, namespace: argocd }
---
# To rerun a Watcher that selects objects by a selector.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-argocd-checks
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-checks }
subjects:
  - { kind: ServiceAccount, name: argocd-server, namespace: argocd }
