# shellcheck shell=bash
# Reports on a results folder, which holds the coverage data and the log of one or more runs of the tests.

# report_coverage FOLDER [C8 FLAG]…
report_coverage() {
  local flags=(--temp-directory "$1/coverage" "${@:2}") pattern patterns
  patterns=$(node scripts/lib/coverage-exclusions.ts) || return
  while read -r pattern; do flags+=(--exclude "$pattern"); done <<<"$patterns"
  c8 report "${flags[@]}"
}

# print_totals FOLDER: a closing line that CI systems can read. ava says how many tests passed only if none failed,
# so this counts the ticks.
print_totals() {
  [ -e "$1/log" ] || return 0
  awk '
    /^  ✔ / { passed++ }
    /^  [0-9]+ (tests? failed|hooks? failed|uncaught exception|unhandled rejection|tests? remained pending)/ { failed += $1 }
    END { if (passed + failed) printf "%d passed, %d failed\n", passed, failed }
  ' "$1/log"
}
