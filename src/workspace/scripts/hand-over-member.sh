#!/bin/sh
# Hands a pool's member over to its claimant. The arguments are CUSTOMIZE CHECK_OUT REVISION SOURCE, of which the first
# two are scripts, and the input is the claimant's variables. The first call starts CUSTOMIZE. Every call waits briefly,
# and prints "done" and the commit once that script has succeeded.

# await FILE: waits about half a second for the file, and otherwise ends this call.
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
  # The last line is `:`, so input that was cut short is recognised.
  [ "$(tail -n 1 /run/berth/env.$$)" = : ] && mv /run/berth/env.$$ /run/berth/env || exit 1
  ln -s /run/berth/env /etc/profile.d/berth-claim.sh 2>/dev/null
  read -r main </run/berth/main
  # Its output belongs in the pod's log, and its failure ends the pod as that of any lifecycle command does.
  if mkdir -m 777 /run/berth/claim && printf '%s\n' "$2" >/run/berth/claim/check-out; then
    (/bin/sh -c "$1" customize "$3" "$4" || kill -USR2 "$main") </dev/null >>"/proc/$main/fd/1" 2>&1 &
  fi
fi

await /run/berth/claim/done
cat /run/berth/claim/done
