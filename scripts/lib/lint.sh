# shellcheck shell=bash
# The static checks. All of them run, so that one pass shows everything there is to fix.

run_lint() {
  use_shellcheck
  use_lychee
  local failed=''
  check formatting prettier --check --log-level warn .
  check 'lint rules' oxlint --type-aware --deny-warnings
  check 'shell scripts' check_shell_scripts
  check 'links in the docs' lychee --offline --include-fragments --no-progress --quiet ./*.md docs/*.md
  check types tsc
  check 'generated files' scripts/generate.sh --check
  check "the browser's types" tsc --project src/dashboard/browser
  [ -z "$failed" ] || die "these checks failed: ${failed#, }"
}

# check WHAT COMMAND…
check() {
  local what=$1
  shift
  say "checking $what"
  "$@" || failed+=", $what"
}

# Found without git, which a source archive does not have.
check_shell_scripts() {
  find . \( -name node_modules -o -name .git \) -prune -o -name '*.sh' -exec shellcheck .ci/run {} +
}
