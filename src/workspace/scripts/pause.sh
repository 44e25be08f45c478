#!/bin/sh
# Freezes every process of the container but the first and this one, and prints the names of those that run on.
# kill reports success even when it may not signal another user's process, so /proc is asked.

# Where containers share their processes, the first is the runtime's sandbox, which is not the user's.
read -r sandbox </proc/1/cgroup
read -r own </proc/self/cgroup
[ "$sandbox" != "$own" ] || sandbox=none

for _ in 1 2 3 4 5 6 7 8 9 10; do
  kill -STOP -1 2>/dev/null
  survivors=
  for process in /proc/[0-9]*; do
    case ${process#/proc/} in 1 | "$$") continue ;; esac
    { read -r stat <"$process/stat" && read -r name <"$process/comm" && read -r group <"$process/cgroup"; } 2>/dev/null ||
      continue
    [ "$group" != "$sandbox" ] || continue
    case ${stat##*) } in [TtZX]*) ;; *) survivors="$survivors $name" ;; esac
  done
  [ -n "$survivors" ] || break
  sleep 0.02
done
echo "$survivors"
