# shellcheck shell=bash disable=SC2154
# ./x test: runs every stage even after a failure, and counts the results.

passed=0
failed=0
failures=()

record_failure() {
  failed=$((failed + $2))
  failures+=("$1")
}

# Runs a command that counts as one test.
check() {
  local name=$1
  shift
  say "$name"
  if "$@"; then passed=$((passed + 1)); else record_failure "$name" 1; fi
}

# Runs a command that reports many tests. The two sed patterns find its counts of passes and
# failures.
suite() {
  local name=$1 passes=$2 fails=$3 log=$build/$1.log status=0 count
  shift 3
  say "$name"
  "$@" 2>&1 | tee "$log" || status=$?
  passed=$((passed + $(total "$passes" "$log")))
  count=$(total "$fails" "$log")
  ((status == 0)) || record_failure "$name" $((count ? count : 1))
}

total() { sed -nE "s/$1/\\1/p" "$2" | awk '{ sum += $1 } END { print sum + 0 }'; }

# Runs the command after `--` on the source files that match the patterns before it.
on_files() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  shift
  while IFS= read -r -d '' file; do
    [[ -f $file ]] && files+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  "$@" "${files[@]}" </dev/null
}

cargo_check() {
  local subcommand=$1 component=$2
  shift 2
  if has_cargo_tool "$subcommand" "$component"; then
    check "$component" cargo "$subcommand" "$@"
  else
    say "skipping $component, which this Rust does not have"
  fi
}

# Everything uses the release profile, so that no dependency is compiled for a second one.
stage_lint() {
  local python=$build/venv/bin
  need_python_tools
  cargo_check fmt rustfmt --all --check
  cargo_check clippy clippy --quiet --release --workspace --all-targets -- -D warnings
  check clang-format on_files '*.c' '*.cpp' '*.h' -- \
    "$LLVM_SYS_221_PREFIX/bin/clang-format" --dry-run --Werror
  check shellcheck on_files x .ci/run '*.sh' -- shellcheck --external-sources
  check "ruff format" on_files '*.py' -- "$python/ruff" format --quiet --check
  check "ruff check" on_files '*.py' -- "$python/ruff" check --quiet
  check mypy on_files '*.py' ':!*lit.cfg.py' ':!*/test_*.py' ':!*/Inputs/*' -- "$python/mypy"
}

stage_unit() {
  suite unit '^test result.* ([0-9]+) passed.*' '^test result.* ([0-9]+) failed.*' \
    cargo test --quiet --release --workspace --no-fail-fast
}

stage_lit() {
  (($#)) || set -- test
  suite lit '^  Passed *: *([0-9]+).*' '^  Failed *: *([0-9]+).*' \
    "$LLVM_SYS_221_PREFIX/bin/lit" --succinct --verbose --no-progress-bar "${lit_options[@]}" "$@"
}

run_tests() {
  local stages=() paths=() lit_options=() argument stage
  for argument; do
    case $argument in
      lint | unit | lit) stages+=("$argument") ;;
      --installs) lit_options+=(--param installs=1) ;;
      *)
        [[ -e $argument ]] || die "'$argument' is not a stage (lint, unit, lit) or a path to tests"
        paths+=("$(realpath "$argument")")
        ;;
    esac
  done
  ((${#stages[@]} + ${#paths[@]})) || stages=(lint unit lit)
  ((${#paths[@]} == 0)) || [[ " ${stages[*]} " == *" lit "* ]] || stages+=(lit)

  cd "$root" || exit
  need build mlir fortran bench package fuzz lint lit
  with_tests=ON COMPASS_MLIR=ON build_parts
  for stage in "${stages[@]}"; do
    "stage_$stage" "${paths[@]}"
  done

  ((failed == 0)) || say "failed: ${failures[*]}"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
