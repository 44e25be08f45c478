#!/usr/bin/env bash
# container.sh FOLDER SHELL SET_UP COMMAND…: builds the root file system of container.ts in FOLDER/root, and runs COMMAND.
set -euo pipefail
umask 022
PATH=$PATH:/usr/sbin:/sbin
[ $$ = 1 ] || { echo 'this must be the first process of new namespaces' >&2 && exit 1; }
folder=$1 shell=$2 set_up=$3
shift 3

mkdir -p "$folder"/{root,kept/volume}
mount -t tmpfs -o mode=755 root "$folder/root"
cd "$folder/root"
mkdir -p proc dev etc opt root home/dev run/berth tmp var/lib/berth workspaces/app
touch dev/{null,zero,urandom,tty,termination-log} ../kept/termination-log
chmod 1777 run/berth tmp ../kept/volume
chmod 666 ../kept/termination-log
chown 1000:1000 home/dev workspaces/app
printf '%s\n' root:x:0:0::/root:/bin/sh dev:x:1000:1000::/home/dev:/bin/sh >etc/passwd
printf '%s\n' root:x:0: dev:x:1000: >etc/group
cp "$(command -v busybox)" opt/busybox
mount -t proc proc proc
for device in null zero urandom tty; do mount --bind "/dev/$device" "dev/$device"; done
mount --bind ../kept/termination-log dev/termination-log
mount --bind ../kept/volume var/lib/berth

if [ "$shell" = busybox ]; then
  mkdir bin
  chroot . /opt/busybox --install -s /bin
else
  for top in usr bin sbin lib lib64; do
    if [ -L "/$top" ]; then
      cp -P "/$top" .
    elif [ -d "/$top" ]; then
      mkdir "$top" && mount --bind -o ro "/$top" "$top"
    fi
  done
  mount --bind -o ro "$(command -v dash)" "./$(realpath /bin/sh)"
fi

opt/busybox ip link set lo up
opt/busybox ip address add 192.0.2.1/32 dev lo
chroot . /bin/sh -ec "$set_up"
echo 'set up'
exec "$@"
