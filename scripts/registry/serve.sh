# shellcheck shell=bash disable=SC2154 # root comes from base.sh.
# The cluster's registry, with busybox:1 to build on and berth-helper:dev, built from the current source.

start_registry() {
  local folder=$CLUSTER_DIR/registry
  cat >"$folder/config.yaml" <<YAML
version: 0.1
log: {level: warn}
storage: {filesystem: {rootdirectory: "$folder/storage"}}
http: {addr: ":5000"}
YAML
  # Its layers are links into the cache, which the other daemons may not see.
  start registry nsenter --mount --target 1 docker-registry serve "$folder/config.yaml"
  await 'the registry' bash -c ': </dev/tcp/127.0.0.1/5000'
}

fill_registry() {
  local folder=$CLUSTER_DIR/registry
  mkdir -p "$folder/work"
  tar --extract --file "$CLUSTER_IMAGES/busybox.tar" --directory "$folder/work" layer.tar
  publish busybox:1 '{"Env": ["PATH=/bin"], "Cmd": ["/bin/sh"]}'

  node "$root/scripts/helper/bundle.ts" "$folder/work/opt/berth"
  tar --create --file "$folder/work/layer.tar" --directory "$folder/work" --mode a+rX opt
  # This build of Node would look for OpenSSL's settings where it was installed.
  publish berth-helper:dev '{
    "Env": ["PATH=/usr/local/bin:/usr/bin:/usr/sbin", "BERTH_NSS_WRAPPER=libnss_wrapper.so", "BERTH_BUSYBOX=/bin/busybox",
      "OPENSSL_CONF=/dev/null"],
    "User": "1000",
    "Entrypoint": ["node", "/opt/berth/dist/helper.mjs"]
  }' "$CLUSTER_REGISTRY"/layers/*
}

# publish NAME:TAG CONFIG LAYER…: publishes an image of these layers, with work/layer.tar on top.
publish() {
  local folder=$CLUSTER_DIR/registry top
  top=$folder/$(sha256sum "$folder/work/layer.tar" | cut -d' ' -f1)
  mv "$folder/work/layer.tar" "$top"
  node "$root/scripts/registry/publish.ts" "$folder/storage" "$@" "$top"
}
