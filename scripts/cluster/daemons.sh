# shellcheck shell=bash

# start NAME COMMAND…: starts a daemon in its own session, so that Ctrl-C leaves it running while the command shuts down.
start() {
  local name=$1
  shift
  setsid "$@" >"$CLUSTER_DIR/log/$name" 2>&1 &
  echo $! >"$CLUSTER_DIR/$name.pid"
}

# await WHAT COMMAND…: repeats a command until it succeeds.
await() {
  local what=$1 deadline=$((SECONDS + ${CLUSTER_TIMEOUT:-120}))
  shift
  until "$@" >/dev/null 2>&1; do
    check_daemons
    if [ $SECONDS -ge $deadline ]; then
      tail -n 5 "$CLUSTER_DIR"/log/* >&2
      die "the cluster did not start: gave up waiting for $what"
    fi
    sleep 0.1
  done
}

check_daemons() {
  local file name
  for file in "$CLUSTER_DIR"/*.pid; do
    kill -0 "$(<"$file")" 2>/dev/null && continue
    name=$(basename "$file" .pid)
    tail -n 20 "$CLUSTER_DIR/log/$name" >&2
    die "the cluster did not start: $name exited"
  done
}
