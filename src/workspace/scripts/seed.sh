# shellcheck shell=sh disable=SC2154 # The variables come from library.sh.
# seed.sh USER CHECKOUT [FROM TO]…: an init container, for what a mount would hide. Copies folders of the image to
# the volume, and gives USER the checkout, if one is named.

look_up "$1" && [ -n "$2" ] && [ -d "$_volume/$2" ] && hand_over "$_volume/$2"
shift 2
while [ $# -gt 0 ]; do
  # A folder that the image lacks has no owner to go by.
  seed "$1" "$_volume/$2" 777 || exit 1
  shift 2
done
