#!/usr/bin/env bash
# reveal.sh FOLDER COMMAND…: lets any user reach FOLDER under its own path. It mounts a readable tmpfs over the private
# folder above it (such as /root), and mounts only FOLDER back. Run it in a private mount namespace.
set -euo pipefail
umask 022
folder=$1
shift

closed=$folder parent=$folder
while parent=$(dirname "$parent") && [ "$parent" != / ]; do
  [[ $(stat --dereference --format %A "$parent") == *[xt] ]] || closed=$parent
done

exec 8<"$folder"
mount -t tmpfs -o mode=755 tmpfs "$closed"
mkdir -p "$folder"
mount --no-canonicalize --bind /proc/self/fd/8 "$folder"
exec "$@" 8<&-
