# shellcheck shell=sh disable=SC2034
# Reads /proc with the shell's builtins alone, so that it starts no process that the caller would then find.

read -r _own_cgroup </proc/self/cgroup

# read_stat FILE: sets _command, _state, _parent, _group, _ticks, _threads and _started from a process's or a thread's
# stat file. Fails if it has exited.
read_stat() {
  _stat=''
  # A command's name may contain spaces, parentheses and line breaks.
  { while read -r _line; do _stat="$_stat$_line "; done <"$1"; } 2>/dev/null
  _command=${_stat#*(}
  _command=${_command%) *}
  # shellcheck disable=SC2086 # These are numbers, and splitting them is the point.
  set -- ${_stat##*) }
  [ $# -ge 20 ] || return 1
  # _ticks is CPU time in hundredths of a second, including that of children that have exited.
  _state=$1 _parent=$2 _group=$3 _ticks=$((${12} + ${13} + ${14} + ${15})) _threads=${18} _started=${20}
}

# read_process PID: like read_stat, and sets _cgroup, which tells the pod's containers apart.
read_process() {
  { read -r _cgroup <"/proc/$1/cgroup"; } 2>/dev/null && read_stat "/proc/$1/stat"
}

# is_alive PID START: whether that very process still exists, and not a later one with the same ID.
is_alive() { read_stat "/proc/$1/stat" && [ "$_started" = "$2" ]; }
