#!/bin/sh
# /run/berth/enter [COMMAND…]: runs a command, or a shell, as lifecycle commands are run: as the remote user, in the
# workspace folder, with the environment of that user's shell and remoteEnv.
# shellcheck disable=SC1090,SC1091,SC2016,SC2154
[ ! -e /run/berth/env ] || . /run/berth/env
. /run/berth/library
. /run/berth/plan

# Imports the variables that the user's shell exports. Its start-up files may print, hang or start daemons.
probe_environment() {
  _path=$PATH _file=$(mktemp /run/berth/env.XXXXXX) || return
  set -- "$_shell" "$_probe" "/bin/sh -c 'export -p' >$_file"
  ! command -v timeout >/dev/null || set -- timeout -s KILL 10 "$@"
  ! command -v setsid >/dev/null || set -- setsid "$@"
  "$@" </dev/null >/dev/null 2>&1
  . "$_file"
  PATH=$_path rm -f "$_file"

  # /etc/profile tends to replace the image's PATH, so only what the shell added is put before it.
  _added='' _rest=$PATH:
  while [ -n "$_rest" ]; do
    case :$_path: in *:"${_rest%%:*}":*) ;; *) _added=$_added${_rest%%:*}: ;; esac
    _rest=${_rest#*:}
  done
  export PATH="$_added$_path"
}

# The plan's with_remote_env calls this, with its variables as arguments for `env`.
switch_user() { become "$_remote_user" /bin/sh /run/berth/enter --switched "$@"; }

look_up "$_remote_user"
if [ "${1:-}" = --switched ]; then
  shift
  read -r HOME </run/berth/home
  export HOME
  [ -z "$_probe" ] || probe_environment
  cd "$_folder" && exec env "$@"
  exit 1
fi
# A short command may end between two polls for idleness, so it leaves a mark.
true 2>/dev/null >/run/berth/used
[ $# -gt 0 ] || set -- "${_shell:-/bin/sh}"
with_remote_env /bin/sh -c 'exec "$@"' sh "$@"
