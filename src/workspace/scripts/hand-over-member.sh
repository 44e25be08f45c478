#!/bin/sh
# claim.sh FIT CHECK_OUT REVISION SOURCE, with the claimant's variables as its input: hands a pool's member over.
# The first call starts the script FIT. Each waits a little, and prints "done" and the commit once that has succeeded.

# await FILE: waits for it for about half a second.
await() {
  tries=50
  until [ -e "$1" ]; do
    [ $((tries -= 1)) -gt 0 ] || exit 0
    sleep 0.01
  done
}

await /run/berth/ready
if [ ! -e /run/berth/claim ]; then
  cat >/run/berth/env.$$
  # A connection that broke leaves the variables without their last line.
  [ "$(tail -n 1 /run/berth/env.$$)" = : ] && mv /run/berth/env.$$ /run/berth/env || exit 1
  ln -s /run/berth/env /etc/profile.d/berth-claim.sh 2>/dev/null
  read -r main </run/berth/main
  # Its output belongs in the pod's log, and its failure ends the pod as that of any lifecycle command does.
  if mkdir -m 777 /run/berth/claim && printf '%s\n' "$2" >/run/berth/claim/check-out; then
    (/bin/sh -c "$1" fit "$3" "$4" || kill -USR2 "$main") </dev/null >>"/proc/$main/fd/1" 2>&1 &
  fi
fi

await /run/berth/claim/done
cat /run/berth/claim/done
