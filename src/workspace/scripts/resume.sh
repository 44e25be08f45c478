# shellcheck shell=sh disable=SC2154
# Continues the processes that pause.sh stopped, and no others: a job that its user suspended stays suspended. It
# follows signal-request.sh, and is safe to repeat.

# The time of a pause does not count as idleness.
true 2>/dev/null >/run/berth/used

[ -e "$_record" ] || exit 0

# Children come before their parents, so that no shell finds its job stopped.
_reversed=''
while read -r _pid _start; do _reversed="$_pid:$_start $_reversed"; done <"$_record"
for _entry in $_reversed; do
  ! is_alive "${_entry%:*}" "${_entry#*:}" || kill -CONT "${_entry%:*}" 2>/dev/null
done
rm -f "$_record"
