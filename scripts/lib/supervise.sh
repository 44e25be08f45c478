# shellcheck shell=bash

# supervise SECONDS COMMAND…: runs a command for a script that has to clean up after it, and returns its status.
# SIGINT, SIGTERM and SIGHUP are passed on; the command is killed if it is still there SECONDS later, and
# the script then exits. A plain foreground command would not do: bash delays traps until it ends.
supervise() {
  local grace=$1 child signal='' status=0
  shift
  trap 'signal=INT' INT
  trap 'signal=TERM' TERM
  trap 'signal=HUP' HUP
  # Bash would give a background command no input, and make it ignore Ctrl-C.
  (
    trap - INT QUIT
    exec "$@"
  ) <&0 &
  child=$!
  [ -n "$signal" ] || wait "$child" || status=$?
  if [ -n "$signal" ]; then
    trap '' INT TERM HUP
    pass_signal "$signal" "$child" 2>/dev/null || true
    wait_or_kill "$child" "$grace"
    exit $((128 + $(kill -l "$signal")))
  fi
  trap - INT TERM HUP
  return "$status"
}

pass_signal() { kill -s "$1" "$2"; }

# wait_or_kill PID SECONDS
wait_or_kill() {
  local tenths=$(($2 * 10))
  while kill -0 "$1" && [ $((tenths--)) -gt 0 ]; do sleep 0.1; done
  ! kill -0 "$1" || kill -KILL "$1" || true
  wait "$1" || true
} 2>/dev/null

# on_exit FUNCTION: calls it however the script ends, and ignores further signals meanwhile.
# shellcheck disable=SC2064 # The function's name is meant to expand now.
on_exit() { trap "trap '' INT TERM HUP PIPE; $1" EXIT; }
