# shellcheck shell=sh disable=SC2154 # The variables come from the plan.
# Runs lifecycle commands. All state is in this process, so no restart of the operator can disturb them.

# fail REASON MESSAGE: the operator reads the termination message, and adds the end of the log.
fail() {
  echo "berth: $2"
  printf '%s: %s' "$1" "$2" >/dev/termination-log
  exit 1
}

_launched=0

# launch NAME COMMAND…: starts one process of a command. It runs in the background, so that signals are heard.
launch() {
  _launched=$((_launched + 1))
  eval "_name_$_launched=\$1"
  echo "berth: running $1"
  shift
  /bin/sh /run/berth/enter "$@" &
  eval "_pid_$_launched=\$!"
}

# Waits for all that were launched. The first that failed fails the start.
settle() {
  _failure='' _index=0
  while [ $_index -lt $_launched ]; do
    _index=$((_index + 1))
    eval "_current=\$_name_$_index _pid=\$_pid_$_index"
    wait "$_pid" || _failure=${_failure:-"$_current exited with code $?"}
  done
  _launched=0
  [ -z "$_failure" ] || fail CommandFailed "$_failure"
}

# run_entrypoint SCRIPT: a Feature's. As with Docker, its failure stops nothing.
run_entrypoint() {
  _current="a Feature's entrypoint"
  become "$_container_user" /bin/sh -c "$1" &
  wait $!
}

start_clock() {
  trap 'fail StartTimeout "$_current did not finish within the startTimeout of $_timeout"' USR1
  (
    trap 'kill $! 2>/dev/null; exit' TERM
    sleep "$_timeout_seconds" &
    wait $! && kill -USR1 $$
  ) &
  _clock=$!
}

stop_clock() {
  trap : USR1
  kill "$_clock" 2>/dev/null
}
