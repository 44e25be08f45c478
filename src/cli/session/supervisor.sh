# shellcheck shell=sh disable=SC2154 # supervisor.ts sets _trailer, _finished and the arguments, and says why.
# Runs its arguments as a command, and stays its parent.

# The command may have left a stream in non-blocking mode, in which a read or a write that has to wait fails.
retry() {
  until "$@"; do [ $? = 1 ] && sleep 0.05 || return; done
}

# In a process group of its own, the command gets signals that this shell does not.
! command -v setsid >/dev/null || set -- setsid "$@"
_terminated=false
trap : HUP INT QUIT USR1 USR2
trap _terminated=true TERM

# A shell reports a child that dies of a signal, which must not end up among the command's output.
exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
_code=$?

# After much output, some of it may still be on its way. A process that inherits stdout keeps the connection open until
# the CLI kills it. wchar is what the command wrote to any file; if the kernel does not say, assume that it was much.
# After a SIGHUP (129), the CLI has left.
_written=$(while read -r _key _value; do [ "$_key" != wchar: ] || echo "$_value"; done </proc/$$/io)
_holder=0
if [ "$_code" != 129 ] && ! [ "$_written" -lt 65536 ]; then
  sleep 600 &
  _holder=$!
fi
retry printf '\001%s%03d%07d' "$_trailer" "$_code" "$_holder" >&3

# The CLI answers the trailer by ending the input. A pod that is stopping does not wait for a CLI that is gone.
if $_terminated; then timeout 1 cat; else retry cat; fi >/dev/null
exit "$_finished"
