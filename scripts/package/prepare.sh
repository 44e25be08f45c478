#!/usr/bin/env bash
# Builds the program when npm packs this folder, or installs it from Git.
set -euo pipefail
source "$(dirname "$0")/../lib/base.sh"

# npm would report success, and leave a link to a clone that it has deleted.
if [[ $root == */tmp/git-clone* && ${npm_config_global:-} == true && ${npm_config_install_links:-} != true ]]; then
  die 'npm cannot install this globally from Git without --install-links: add that flag'
fi
# A build leaves the chunks of earlier builds in place, because tests may still be running them.
rm -rf "$root/dist"
exec "$root/scripts/run.sh" node scripts/build.ts
