# shellcheck shell=sh
# Prints the process group and a mark, and continues only when the CLI sends a line. Until then, the CLI knows for
# certain that the command has not run. A terminal echoes that line, so a second mark tells where the echo ends.
read -r _ _ _ _ _group _ </proc/$$/stat
printf '%s\001' "$_group"
read -r _ || exit
[ ! -t 0 ] || printf '\001'
