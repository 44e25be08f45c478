#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL, whose superuser's URL is in BERTH_TEST_POSTGRES_URL.
set -euo pipefail
source "$(dirname "$0")/lib/base.sh"
source "$root/scripts/lib/tools.sh"
source "$root/scripts/lib/supervise.sh"

[ $# -gt 0 ] || die 'usage: scripts/postgres.sh COMMAND…'
use_node
use_postgres
unset "${!PG@}"

switch_user=()
as_owner() (cd "$dir" && exec ${switch_user[@]+"${switch_user[@]}"} "$@")

# PostgreSQL refuses to run as root. Its programs work only under the path that they were installed to,
# and that is usually in root's home, which nobody else may enter.
run_as_nobody() {
  has setpriv || die 'PostgreSQL does not run as root; run this as an ordinary user'
  chown -R nobody "$dir"
  switch_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  if as_owner test -x "$prefix/bin/postgres"; then
    return
  elif unshare --mount true 2>/dev/null; then
    switch_user=(unshare --mount "$root/scripts/lib/reveal.sh" "$prefix" "${switch_user[@]}")
  else
    prefix=$dir/programs
    from_conda "$prefix" "$postgres_package"
  fi
}

free_port() {
  node -e 'const probe = net.createServer().listen(0, "127.0.0.1", () => {
    console.log(String(probe.address().port));
    probe.close();
  })'
}

start_server() {
  as_owner "$prefix/bin/initdb" --pgdata data --username postgres --pwfile password --auth scram-sha-256 \
    --encoding UTF8 --locale C --no-sync ${TUNED_FOR_TESTS:+--set fsync=off --set scram_iterations=1} || return
  # With mmap, even a server that is killed leaves nothing outside its folder.
  cat >>"$dir/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 300
dynamic_shared_memory_type = mmap
CONF
  as_owner "$prefix/bin/pg_ctl" start --pgdata data --wait
}

remove_server() {
  as_owner "$prefix/bin/pg_ctl" stop --pgdata data --mode immediate >/dev/null 2>&1 || true
  rm -rf "$dir"
}

dir=$(make_temp postgres)
on_exit remove_server
port=$(free_port)
password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$password" >"$dir/password"
[ "$(id -u)" != 0 ] || run_as_nobody
if ! start_server >"$dir/log" 2>&1 </dev/null; then
  cat "$dir/log" >&2
  die 'PostgreSQL did not start'
fi

export BERTH_TEST_POSTGRES_URL=postgres://postgres:$password@127.0.0.1:$port/postgres
supervise 3 "$@"
