#!/usr/bin/env bash
# Process 1 of the cluster's namespaces: prepares them, boots the daemons and runs the command.
set -euo pipefail
source "$(dirname "$0")/../lib/base.sh"
source "$root/scripts/lib/supervise.sh"
source "$root/scripts/cluster/network.sh"
source "$root/scripts/cluster/wrappers.sh"

# Process 1 ignores any signal that it has no handler for.
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# Until it is mounted again, /proc shows the host's process IDs.
read -r host_pid _ </proc/self/stat
echo "$host_pid" >"$CLUSTER_DIR/host-pid"
mount -t proc proc /proc

# containerd's socket goes in /run. Temporary files are removed with the cluster, and are under a path that any user can reach.
mount -t tmpfs -o mode=755 tmpfs /run
install -d -m 1777 "$CLUSTER_DIR/tmp" /run/tmp
mount --bind "$CLUSTER_DIR/tmp" /run/tmp
create_network

unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY CONTAINERD_ADDRESS
export TMPDIR=/run/tmp KUBECONFIG=$CLUSTER_DIR/kubeconfig KUBECACHEDIR=$CLUSTER_DIR/discovery KUBERC=off
export BERTH_TEST_IMAGE=localhost/busybox:1 BERTH_TEST_HOST=$node_ip
export BERTH_BUILD_REGISTRY=$node_ip:5000 BERTH_HELPER_IMAGE=$node_ip:5000/berth-helper:dev
write_wrappers "$host_pid"

supervise 0 "$root/scripts/cluster/boot.sh" </dev/null
unset CLUSTER_SETUP
supervise 8 "$@"
