#!/bin/sh
# Switches a pool member's checkout, in which nobody has worked yet, to a revision: FOLDER REVISION SOURCE.
# SOURCE is the remote, or a repository on the volume into which a helper has fetched with credentials of its own.
set -e
cd "$1"
revision=$2 source=$3
command -v git >/dev/null || { echo "git.revision beside poolRef needs git in the pool's image" && exit 1; }

fetch() {
  case $source in
    /*) git fetch --quiet --upload-pack "git -c 'safe.directory=*' upload-pack" -- "$source" "$@" ;;
    *) git fetch --quiet -- "$source" "$@" ;;
  esac
}

fetch '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
if git show-ref --quiet --verify "refs/remotes/origin/$revision"; then
  git checkout --quiet --force -B "$revision" --track "origin/$revision"
elif git rev-parse --quiet --verify "$revision^{commit}" >/dev/null; then
  git checkout --quiet --force --detach "$revision" --
else
  fetch "$revision"
  git checkout --quiet --force --detach FETCH_HEAD --
fi
[ ! -e .gitmodules ] || git submodule update --init --recursive
git config berth.revision "$revision"
git rev-parse HEAD >/run/berth/claim/commit
