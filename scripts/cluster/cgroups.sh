# shellcheck shell=bash
# The node lives in a cgroup of its own and sees it as the root, so its kubelet cannot find, and clean up,
# the pods of another cluster or of the host. That is one folder with cgroup v2, and one per hierarchy with v1.

cgroup_top=/sys/fs/cgroup
enabled_controllers=()

has_cgroup_v2() { [ -e $cgroup_top/cgroup.controllers ]; }

# Prints "OPTIONS PATH" for each v1 hierarchy, such as "cpu,cpuacct /user.slice" or "name=systemd /".
v1_hierarchies() { sed -n 's/^[1-9][0-9]*:\([^:]*\):/\1 /p' /proc/self/cgroup; }

create_cgroups() {
  if has_cgroup_v2; then create_v2_cgroup; else create_v1_cgroups; fi
}

# Records the folder before creating it, so that it is removed even if the script is interrupted in between.
create_cgroup() {
  echo "$1" >>"$CLUSTER_DIR/cgroups"
  mkdir "$1"
}

# The cgroup is created at the top, because the caller's cgroup holds processes and so cannot delegate controllers.
create_v2_cgroup() {
  local controller
  for controller in cpu cpuset memory pids; do
    grep -qw $controller $cgroup_top/cgroup.subtree_control && continue
    echo +$controller >$cgroup_top/cgroup.subtree_control || die "the cgroup controller $controller is not available"
    enabled_controllers+=("$controller")
  done
  create_cgroup "$cgroup_top/${CLUSTER_DIR##*/}"
}

create_v1_cgroups() {
  local options path parent cgroup
  while read -r options path; do
    parent=$cgroup_top/${options#name=}${path%/}
    cgroup=$parent/${CLUSTER_DIR##*/}
    [ -d "$parent" ] || continue
    create_cgroup "$cgroup"
    # By default the whole cluster would get as much of a busy processor as any one process beside it.
    [ ! -e "$cgroup/cpu.shares" ] || echo 16384 >"$cgroup/cpu.shares"
    # A new cpuset is empty, and accepts no process until it has CPUs and memory nodes.
    if [ -e "$parent/cpuset.cpus" ]; then
      cat "$parent/cpuset.cpus" >"$cgroup/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$cgroup/cpuset.mems"
    fi
  done < <(v1_hierarchies)
}

join_cgroups() {
  local cgroup
  while read -r cgroup; do echo 0 >"$cgroup/cgroup.procs"; done <"$CLUSTER_DIR/cgroups"
}

# To be called in new cgroup and mount namespaces, by the only process in the cgroup. A fresh /sys also
# shows the cluster's network devices instead of the host's.
mount_cgroups() {
  local mount_hierarchies=mount_v1_cgroups
  ! has_cgroup_v2 || mount_hierarchies=mount_v2_cgroup
  mount -t sysfs sysfs /sys
  $mount_hierarchies
}

mount_v2_cgroup() {
  mount -t cgroup2 cgroup2 $cgroup_top
  mkdir $cgroup_top/daemons
  echo 0 >$cgroup_top/daemons/cgroup.procs
  local available
  read -ra available <$cgroup_top/cgroup.controllers
  echo "${available[@]/#/+}" >$cgroup_top/cgroup.subtree_control
}

mount_v1_cgroups() {
  local options folder controller
  mount -t tmpfs tmpfs $cgroup_top
  while read -r options _; do
    folder=$cgroup_top/${options#name=}
    # A hierarchy that the host does not show has no cgroup of ours in it.
    grep -q "^$folder/" "$CLUSTER_DIR/cgroups" || continue
    mkdir "$folder"
    mount -t cgroup -o "${options/#name=/none,name=}" cgroup "$folder"
    [[ $options == *,* ]] || continue
    for controller in ${options//,/ }; do ln -s "$options" "$cgroup_top/$controller"; done
  done < <(v1_hierarchies)
}

remove_cgroups() {
  local cgroup controller
  if [ -e "$CLUSTER_DIR/cgroups" ]; then
    while read -r cgroup; do remove_cgroup "$cgroup"; done <"$CLUSTER_DIR/cgroups"
  fi
  # The kernel refuses to disable a controller that another cluster still uses, so a failure is harmless.
  for controller in "${enabled_controllers[@]}"; do
    echo "-$controller" 2>/dev/null >$cgroup_top/cgroup.subtree_control || true
  done
}

# A cgroup stays busy for a moment after its last process was killed.
remove_cgroup() {
  for _ in {1..100}; do
    [ -d "$1" ] || return 0
    find "$1" -depth -type d -delete 2>/dev/null || sleep 0.1
  done
  say "could not remove the cgroup $1" || true
}
