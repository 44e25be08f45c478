# shellcheck shell=sh disable=SC2034 # The variables are for the scripts that use this one.
# What the scripts in a workspace share. They run in the user's image, so they ask for little more than a POSIX
# shell. Variables begin with _, since assigning to an exported one would change it for the user's commands.

_volume=/var/lib/berth

# look_up USER[:GROUP]: sets _name, _uid, _gid, _home and _shell. A number needs no entry in /etc/passwd.
look_up() {
  if [ -r /etc/passwd ]; then
    while IFS=: read -r _name _ _uid _gid _ _home _shell || [ -n "$_name" ]; do
      case ${1%%:*} in "$_name" | "$_uid") return 0 ;; esac
    done </etc/passwd
  fi
  [ "$1" != root ] || set -- 0
  _name=${1%%:*} _uid=${1%%:*} _gid=${1#*:} _home=/ _shell=/bin/sh
  case $_uid in '' | *[!0-9]*) return 1 ;; esac
}

# become USER COMMAND…: replaces this process. Only root can be somebody else.
become() {
  look_up "$1"
  shift
  [ "$_uid" != "$(id -u)" ] || exec "$@"
  export HOME="$_home" USER="$_name" LOGNAME="$_name"
  for _groups in --init-groups --clear-groups; do
    if setpriv --reuid "$_uid" --regid "$_gid" "$_groups" true 2>/dev/null; then
      exec setpriv --reuid "$_uid" --regid "$_gid" "$_groups" "$@"
    fi
  done
  # shellcheck disable=SC2016
  exec su -p -s /bin/sh -c 'PATH=$0 exec "$@"' -- "$_name" "$PATH" "$@"
}

# seed FROM TO: makes TO on the volume, once, as a copy of the image's folder. An interrupted copy is made again.
seed() {
  [ ! -d "$2" ] || return 0
  (umask 0 && mkdir -p "${2%/*}") && rm -rf "$2.partial" || return
  if [ -d "$1" ] && [ "$1" != / ]; then
    # Some volumes cannot keep owners, and another user than root copies what it may read.
    cp -a "$1/." "$2.partial" || cp -RPf "$1/." "$2.partial" || [ "$(id -u)" != 0 ] || return
  fi
  { [ -d "$2.partial" ] || mkdir -m "${3:-755}" "$2.partial"; } && mv "$2.partial" "$2"
}

# hand_over FOLDER: gives it to the user last looked up, unless it is theirs. Its own owner changes last, so an
# interrupted run is repeated.
hand_over() {
  [ "$(id -u)" = 0 ] && [ "$(stat -c %u "$1")" != "$_uid" ] || return 0
  for _entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do chown -hR "$_uid:$_gid" "$_entry" 2>/dev/null; done
  chown "$_uid:$_gid" "$1" || true
}
