#!/usr/bin/env bash
# Runs the demo, or the command given, on a throwaway cluster or on the one that BERTH_KUBECONFIG names.
set -euo pipefail
source "$(dirname "$0")/lib/base.sh"
source "$root/scripts/lib/tools.sh"
source "$root/scripts/lib/host.sh"

clear_user_settings
if [ -n "${BERTH_KUBECONFIG:-}" ]; then
  use_named_cluster
  wrapper='env'
else
  obstacle=$(hosting_obstacle)
  [ -z "$obstacle" ] || die "$(cannot_host "$obstacle")"
  wrapper=$root/scripts/cluster.sh
fi
unset BERTH_KUBECONFIG

cd "$root"
use_node
node scripts/generate.ts --client
[ $# -gt 0 ] || set -- node scripts/demo.ts
exec "$wrapper" "$@"
