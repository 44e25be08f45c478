#!/bin/sh
# Prints for how many hundredths of a second the workspace has been idle. It is in use while a command that was sent
# to it runs, and was in use since the last look if somebody entered it or its processes took 2% of a core.
read -r main </run/berth/main && read -r own </proc/self/cgroup && read -r now _ </proc/uptime || exit 1
now=$((${now%.*} * 100 + 1${now#*.} - 100))

used=false ticks=0
for process in /proc/[0-9]*; do
  [ "$process" != /proc/$$ ] || continue
  { read -r stat <"$process/stat" && read -r group <"$process/cgroup"; } 2>/dev/null || continue
  # shellcheck disable=SC2086 # These are numbers, and splitting them is the point.
  set -- ${stat##*) }
  # Its own time and that of its children that have ended, for user and kernel.
  ticks=$((ticks + ${12} + ${13} + ${14} + ${15}))
  # Only the entrypoint and what came in through exec have their parent outside the pod.
  [ "$2" != 0 ] || [ "$process" = "/proc/$main" ] || [ "$group" != "$own" ] || used=true
done

! rm /run/berth/used 2>/dev/null || used=true
if { read -r looked ticks_then active </run/berth/activity; } 2>/dev/null; then
  spent=$((ticks - ticks_then))
  [ "${spent#-}" -le $(((now - looked) / 50 + 1)) ] || used=true
else
  used=true
fi
! $used || active=$now
echo "$now $ticks $active" >/run/berth/activity && echo $((now - active))
