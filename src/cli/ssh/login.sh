#!/bin/sh
# login.sh [COMMAND]: runs the user's shell as sshd would. Editors expect a command to start in the home folder.
# shellcheck disable=SC1091,SC2154
. /run/berth/library
look_up "$(id -u)"
export SHELL="${_shell:-/bin/sh}"
[ $# -gt 0 ] || exec "$SHELL"
cd 2>/dev/null || :
exec "$SHELL" -c "$1"
