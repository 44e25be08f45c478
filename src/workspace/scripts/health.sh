# shellcheck shell=sh disable=SC2154
# One health check, run inside the pod. The arguments are SECONDS and then one of
#   exec COMMAND…
#   tcp HOST PORT
#   http HOST PORT REQUEST
#   unanswered HOST PORT     whether a connection to the port is waiting; for a request sent by port forwarding
# It prints "started", and then the result as a word, which `exit` and `status` follow with a number. Only the first
# result counts. Network checks use bash or nc where the image has one, and /proc/net otherwise.
echo started
_seconds=$1 _kind=$2
shift 2

has() { command -v "$1" >/dev/null; }

# Prints the result, and ends the wait for the timeout.
report() {
  echo "$1"
  kill "$_timer"
}

# listens PORT: whether a socket listens there. Sets _host to a loopback address if it listens on that alone.
listens() {
  _suffix=$(printf ':%04X' "$1") _loopback=''
  for _table in /proc/net/tcp /proc/net/tcp6; do
    [ -r $_table ] || continue
    while read -r _ _local _ _socket_state _; do
      case $_socket_state$_local in
        0A*0100007F"$_suffix") _loopback=127.0.0.1 ;;
        0A00000000000000000000000001000000"$_suffix") _loopback=::1 ;;
        0A*"$_suffix") return 0 ;;
        # Listening sockets come first. After a load test, thousands of others may follow.
        0[1-9BC]*) break ;;
      esac
    done <$_table
  done
  [ -n "$_loopback" ] && _host=$_loopback
}

# has_client PORT STATES: whether a socket of this pod is connecting (02) or connected (01) to that port.
has_client() {
  _suffix=$(printf ':%04X' "$1")
  for _table in /proc/net/tcp /proc/net/tcp6; do
    [ -r $_table ] || continue
    while read -r _ _local _remote _socket_state _; do
      [ "$_remote" = "${_local%:*}$_suffix" ] || continue
      case $2 in *"$_socket_state"*) return 0 ;; esac
    done <$_table
  done
  return 1
}

check_exec() {
  (exec "$@") >/dev/null
  report "exit $?"
}

# Only a real connection shows that a server has stopped accepting them.
check_tcp() {
  _host=$1 _result=connected
  listens "$2" || _result=closed
  if has bash; then
    # shellcheck disable=SC2016
    ! BASH_ENV='' bash -c ': <>"/dev/tcp/$0/$1"' "$_host" "$2" || _result=connected
  elif has nc; then
    ! nc "$_host" "$2" >/dev/null || _result=connected
  fi
  report "$_result"
}

check_http() {
  _host=$1 _result=no-response
  listens "$2" || _result=closed
  if has bash; then
    # shellcheck disable=SC2016
    BASH_ENV='' bash -c 'exec 3<>"/dev/tcp/$0/$1" && printf %s "$2" >&3 && exec cat <&3' "$_host" "$2" "$3" | read_status
  elif has nc; then
    # nc's input stays open, because many servers drop a request when its client has finished sending.
    { printf %s "$3" && exec sleep "$_seconds"; } | nc "$_host" "$2" | read_status
  elif [ "$_result" = closed ]; then
    report closed
  else
    report no-client
  fi
}

# Skips informational responses (1xx). Reads to the end, so that the server sees no broken connection.
read_status() {
  while read -r _protocol _status _; do
    case "$_protocol $_status" in
      HTTP/*\ [2-9][0-9][0-9]*) printf 'status %.3s\n' "$_status" && cat >/dev/null ;;
    esac
  done
  report "$_result"
}

check_unanswered() {
  if has_client "$2" '01 02'; then report timeout; else report unknown; fi
}

# What a check makes a server do is not use of the workspace. usage.sh is included when there is an idleTimeout.
# It runs in a subshell, so that no error of its own can fail the check.
[ ! -e "${_usage:-}" ] || (count_usage)

sleep "$_seconds" &
_timer=$!
case $_kind in
  exec) check_exec "$@" ;;
  tcp) check_tcp "$@" ;;
  http) check_http "$@" ;;
  unanswered) check_unanswered "$@" ;;
esac </dev/null 2>/dev/null &
_check=$!
_is_overdue=false
wait $_timer 2>/dev/null
_timer_status=$?
if [ $_timer_status = 0 ]; then
  _is_overdue=true
  # nc stays connected for as long as the server does.
  if [ "$_kind" = tcp ] && listens "$2" && ! has_client "$2" 02; then echo connected; else echo timeout; fi
elif [ $_timer_status -lt 128 ]; then
  # The image's sleep has failed, which says nothing about the workspace.
  wait $_check
fi

# The runtime gives each exec its own process group. What a command left behind on purpose is not killed.
trap '' TERM
if $_is_overdue || [ "$_kind" != exec ]; then kill -TERM -$$ 2>/dev/null; else wait $_check; fi
[ ! -e "${_usage:-}" ] || (sleep 0.05 && skip_usage)
! $_is_overdue || kill -KILL -$$ 2>/dev/null
