# shellcheck shell=bash
# The static checks. They run in parallel and to the end, so that one pass shows everything there is to fix.

run_lint() {
  local reports names=() jobs=() failed='' index
  reports=$(make_temp lint)
  check formatting prettier --check --cache --cache-strategy content --log-level warn .
  check 'lint rules' oxlint --type-aware --deny-warnings
  check 'unused code' knip --no-progress --no-config-hints
  check 'shell scripts' check_shell_scripts
  check "the pods' scripts" check_assembled_scripts
  check 'links in the docs' lychee --offline --include-fragments --no-progress --quiet ./*.md docs/*.md
  check types tsc
  check 'generated files' scripts/generate.sh --check
  check "the browser's types" tsc --project src/dashboard/browser
  for index in "${!jobs[@]}"; do
    say "checking ${names[index]}"
    wait "${jobs[index]}" || failed+=", ${names[index]}"
    cat "$reports/$index"
  done
  rm -r "$reports"
  [ -z "$failed" ] || die "these checks failed: ${failed#, }"
}

# check WHAT COMMAND…: starts a check in the background.
check() {
  "${@:2}" >"$reports/${#jobs[@]}" 2>&1 &
  jobs+=($!)
  names+=("$1")
}

# The files in src/workspace/scripts are fragments. Only the assembled text shows a variable that no fragment sets.
check_assembled_scripts() {
  mkdir "$reports/assembled"
  node scripts/lib/write-pod-scripts.ts "$reports/assembled"
  # Assembling drops the comments that disable a warning. These are intended, and are checked in the fragments.
  shellcheck --shell sh --external-sources --source-path "$reports/assembled" --exclude SC1090,SC2016,SC2034,SC2086 \
    "$reports"/assembled/*.sh
}

# Found without git, which a source archive does not have.
check_shell_scripts() {
  find . \( -name node_modules -o -name .git \) -prune -o -name '*.sh' -exec shellcheck .ci/run {} +
}
