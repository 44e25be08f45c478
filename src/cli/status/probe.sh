# shellcheck shell=sh disable=SC1091,SC2016,SC2154 # The pod's own files set the variables.
# Runs an empty command as /run/berth/enter would: as the remote user, in the workspace folder, with remoteEnv.
# It leaves out the two steps that count as activity: marking the workspace as used, and starting a login shell.

# A pod without probes is ready a moment before its entrypoint is.
[ -e /run/berth/ready ] || sleep 1
for _file in ready enter; do
  [ -e "/run/berth/$_file" ] || { echo "/run/berth/$_file is missing" >&2 && exit 1; }
done
[ ! -e /run/berth/env ] || . /run/berth/env
. /run/berth/library
. /run/berth/plan

# The plan's with_remote_env calls this, with its variables as arguments for `env`.
switch_user() { become "$_remote_user" /bin/sh -c 'cd "$0" && exec env "$@"' "$_folder" "$@"; }
with_remote_env /bin/sh -c :
