# shellcheck shell=bash
# Two commands that enter the cluster's namespaces from any other terminal.

# write_wrappers HOST_PID
write_wrappers() {
  export BERTH_ENTER=$CLUSTER_DIR/enter BERTH_KUBECTL=$CLUSTER_DIR/kubectl
  local name settings=''
  for name in PATH TMPDIR CLUSTER_DIR KUBECONFIG KUBECACHEDIR KUBERC BERTH_TEST_IMAGE BERTH_TEST_HOST; do
    settings+=" $name=${!name@Q}"
  done
  # The folder is entered by name: nsenter's own --wd would leave it outside the new mounts.
  cat >"$BERTH_ENTER" <<SCRIPT
#!/usr/bin/env bash
[ \$# -gt 0 ] || set -- "\${SHELL:-bash}"
exec nsenter --target $1 --pid --net --mount --uts --ipc \\
  env --chdir "\$PWD" $settings no_proxy='*' NO_PROXY='*' "\$@"
SCRIPT
  cat >"$BERTH_KUBECTL" <<SCRIPT
#!/usr/bin/env bash
exec ${BERTH_ENTER@Q} kubectl "\$@"
SCRIPT
  chmod +x "$BERTH_ENTER" "$BERTH_KUBECTL"
}
