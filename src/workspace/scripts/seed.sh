# shellcheck shell=sh disable=SC2154
# An init container, with the arguments USER CHECKOUT [FROM TO]…. It copies to the volume those folders of the image
# that a mount will hide, and makes USER the owner of the checkout, if one is named.

look_up "$1" && [ -n "$2" ] && [ -d "$_volume/$2" ] && change_owner "$_volume/$2"
shift 2
while [ $# -gt 0 ]; do
  case $2 in home/*) _reason=HomeNotKept ;; *) _reason=VolumeNotSeeded ;; esac
  # A folder that the image lacks has no owner to copy, so everybody may write to it.
  seed "$1" "$_volume/$2" 777 || fail $_reason "$1 could not be copied to the volume: $_cause"
  shift 2
done
