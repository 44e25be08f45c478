# shellcheck shell=sh disable=SC2154
# Runs lifecycle commands. All state is in this process, so a restart of the operator does not disturb them.

_launched=0

# launch NAME COMMAND…: starts one process of a command. It runs in the background, so that traps still fire.
launch() {
  _launched=$((_launched + 1))
  eval "_name_$_launched=\$1"
  echo "berth: running $1"
  shift
  /bin/sh /run/berth/enter "$@" &
  eval "_pid_$_launched=\$!"
}

# Waits for every launched process. If any failed, the start fails with the name of the first.
# The plans of running pool members call this and `launch`, so those two names cannot change.
settle() {
  _failure='' _index=0 _pid=''
  while [ $_index -lt $_launched ]; do
    _index=$((_index + 1))
    eval "_current=\$_name_$_index _pid=\$_pid_$_index"
    wait "$_pid" || _failure=${_failure:-"$_current exited with code $?"}
  done
  _launched=0
  [ -z "$_failure" ] || fail CommandFailed "$_failure"
}

# run_entrypoint SCRIPT: runs a Feature's entrypoint. As with Docker, its failure is ignored.
run_entrypoint() {
  _current="a Feature's entrypoint"
  become "$_container_user" /bin/sh -c "$1" &
  wait $!
}

start_timeout() {
  trap 'fail StartTimeout "$_current did not finish within the startTimeout of $_timeout"' USR1
  (
    trap 'kill $! 2>/dev/null; exit' TERM
    sleep "$_timeout_seconds" &
    wait $! && kill -USR1 $$
  ) &
  _timer=$!
}

cancel_timeout() {
  trap : USR1
  kill "$_timer" 2>/dev/null
}
