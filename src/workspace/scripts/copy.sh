# shellcheck shell=sh
# Copies folders of the image to the volume. Guarantee: a folder gets its final name only when it holds everything that
# this user can read, and a folder that has its final name is never written to again.

# discard PATH: removes a copy, including read-only folders such as those of Go's module cache.
discard() {
  rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1" 2>/dev/null; rm -rf "$1"; }
}

# copy_readable FROM TO: cp fails in the same way for a file that this user may not read, which is left out, and for a
# full volume, which must fail the copy. So where cp fails for a folder, its entries are copied one by one.
copy_readable() (
  cp -a "$1" "$2" 2>/dev/null && exit
  discard "$2" || exit
  # Some volumes cannot keep owners.
  _error=$(cp -RP "$1" "$2" 2>&1) && exit
  discard "$2" || exit

  if [ -d "$1" ] && [ ! -L "$1" ]; then
    ls "$1/." >/dev/null 2>&1 || { echo "berth: ${1%/.} cannot be read, and is left out" && exit; }
    mkdir "$2" || exit
    for _entry in "${1%/.}"/* "${1%/.}"/.[!.]* "${1%/.}"/..?*; do
      [ -e "$_entry" ] || [ -L "$_entry" ] || continue
      copy_readable "$_entry" "$2/${_entry##*/}" || exit
    done
    chown "$(stat -c %u:%g "$1")" "$2" 2>/dev/null
    chmod "$(stat -c %a "$1")" "$2" 2>/dev/null || true
  elif [ -L "$1" ] || { [ -f "$1" ] && true 2>/dev/null <"$1"; }; then
    echo "$_error" >&2
    exit 1
  else
    echo "berth: $1 cannot be read, and is left out"
  fi
)

# seed FROM TO [MODE]: creates TO, unless it exists, as a copy of FROM, or empty with MODE if the image has no FROM.
# On failure, _cause holds the last error, such as "cp: write error: No space left on device".
seed() {
  [ ! -d "$2" ] || return 0
  { _cause=$(create_copy "$1" "$2" "${3:-755}" 2>&1 >&3) && return; } 3>&1
  _cause=$(printf '%s\n' "${_cause:-the copy was interrupted}" | tail -n 1)
  return 1
}

create_copy() {
  # No user's or volume's name begins with a dot.
  _partial=${2%/*}/.${2##*/}.partial
  (umask 0 && mkdir -p "${2%/*}") && discard "$_partial" || return
  if [ -d "$1" ] && [ "$1" != / ]; then
    copy_readable "$1/." "$_partial" || { discard "$_partial"; return 1; }
    # Otherwise a node that loses power could keep the new name, and lose the files' contents.
    [ -z "$(ls -A "$_partial" 2>/dev/null)" ] || sync -f "$_partial" 2>/dev/null
  fi
  { [ -d "$_partial" ] || mkdir -m "$3" "$_partial"; } && mv "$_partial" "$2"
}
