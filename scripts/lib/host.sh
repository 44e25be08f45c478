# shellcheck shell=bash disable=SC2154 # cache comes from cache.sh.
# Decides which cluster to use: a throwaway one on this machine, or one that the user names.

# Prints why this machine cannot host the throwaway cluster, or nothing if it can.
hosting_obstacle() {
  if [ "$(uname -s)" != Linux ]; then
    echo 'it does not run Linux'
  elif [ "$(id -u)" != 0 ]; then
    echo 'you are not root'
  elif ! unshare --pid --net --mount --cgroup --uts --ipc --fork --mount-proc true 2>/dev/null; then
    echo 'it does not allow new namespaces'
  elif ! has apt-get; then
    echo "it has no apt-get to get containerd with"
  elif ! cgroups_are_usable; then
    echo 'its cgroups cannot be subdivided'
  fi
}

cgroups_are_usable() {
  local top=/sys/fs/cgroup
  if [ ! -e $top/cgroup.controllers ]; then
    [ -w "$top/pids$(sed -n 's/^[0-9]*:pids://p' /proc/self/cgroup)/cgroup.procs" ]
  else
    # In a container the top is an ordinary cgroup, which cannot delegate controllers while it holds processes.
    [ -w $top/cgroup.procs ] && { [ ! -e $top/cgroup.type ] || ! grep -q . $top/cgroup.procs; }
  fi
}

# cannot_host OBSTACLE
cannot_host() {
  echo "this machine cannot host a node ($1); name a cluster's kubeconfig (kind, k3d) with BERTH_KUBECONFIG=path"
}

# Points everything that follows at the kubeconfig in BERTH_KUBECONFIG.
use_named_cluster() {
  local path=$BERTH_KUBECONFIG
  # npm runs scripts in the package's folder, and remembers in INIT_CWD where the path was typed.
  [[ $path == /* ]] || path=${INIT_CWD:-$PWD}/$path
  [[ -f $path && -r $path ]] || die "cannot read $path, which BERTH_KUBECONFIG names"
  has kubectl || use_kubectl
  BERTH_KUBECTL="kubectl --kubeconfig $(printf %q "$path")"
  export KUBECONFIG=$path KUBECACHEDIR=$cache/discovery KUBERC=off BERTH_KUBECTL BERTH_ENTER=''
  export BERTH_TEST_IMAGE=${BERTH_TEST_IMAGE:-busybox:1.37}
  local answer
  answer=$(kubectl get --raw /version --request-timeout 10s 2>&1 </dev/null) ||
    die "the cluster that $path names cannot be used: ${answer##*$'\n'}"
}

# Neither the user's own cluster nor their settings for a real operator may reach what these scripts start.
clear_user_settings() {
  local name
  for name in "${!BERTH_@}"; do
    case $name in
      BERTH_KUBECONFIG | BERTH_TEST_IMAGE | BERTH_TEST_HOST) ;;
      *) unset "$name" ;;
    esac
  done
  unset DATABASE_URL KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT
  # Left unset, it would mean ~/.kube/config.
  export KUBECONFIG=/dev/null
}
