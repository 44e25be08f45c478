#!/usr/bin/env bash
# image.sh FOLDER: writes the whole file system of the operator's image. The Dockerfile runs it.
set -euo pipefail
image=$1
berth=$image/opt/berth
mkdir -p "$berth" "$image/usr/local/bin" "$image/etc"
install -d -m 1777 "$image/tmp"
echo 'berth:x:65532:65532::/tmp:/sbin/nologin' >"$image/etc/passwd"

# The same package that npm would install, with the locked versions of what it does not bundle.
npm pack --loglevel warn
tar --extract --file berth-*.tgz --directory "$berth" --strip-components 1 --no-same-owner
cp package-lock.json "$berth"
(cd "$berth" && npm ci --omit dev --omit optional --ignore-scripts --prefer-offline --no-audit && rm package-lock.json)

sqlite=$berth/node_modules/better-sqlite3
rm -r "$sqlite"/{deps,src}
find "$sqlite/prebuilds" -type f ! -name "linux-$(node --print process.arch).node" -delete

node=$(node --print process.execPath)
cp "$node" "$image/usr/local/bin/node"
# The package's own shebang line needs /usr/bin/env, which the image lacks.
printf '%s\n' '#!/usr/local/bin/node' "import('/opt/berth/dist/berth.js');" >"$image/usr/local/bin/berth"
chmod +x "$image/usr/local/bin/berth"
ldd "$node" "$sqlite"/prebuilds/* | grep --only-matching '/[^ ]* (' | tr -d ' (' | sort --unique |
  xargs cp --parents --dereference --target-directory "$image"
chmod -R a+rX "$image"
