#!/usr/bin/env bash
# Builds, tests and installs compass. `./x help` lists the commands.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$root/build
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
PATH=$PATH:$HOME/.cargo/bin

# shellcheck source=tools/x/needs.sh
source "$root/tools/x/needs.sh"
# shellcheck source=tools/x/test.sh
source "$root/tools/x/test.sh"

usage() {
  cat <<'EOF'
Usage: ./x COMMAND [ARGUMENTS]

  demo [MATRIX.mtx]   Build a kernel with and without compass, and compare bits and time
  test [STAGE...]     Run the stages lint, unit and lit, or those named, or the lit tests at a path
  test --installs     Also install from the .deb, the tarball, a git URL and FetchContent
  build [PART...]     Build into build/: plugin, runtime, driver, cli, mtx, mlir, or all of them
  install PREFIX      Build, and install into PREFIX
  package             Build a .deb and a tarball in build/packages/
  bench [OPTIONS]     Time compass beside other compilers
  fuzz [OPTIONS]      Compare random programs with their plain builds
  corpus [OPTIONS]    Run the corpus of loops

Each command first installs the Debian 12 packages that it needs, or lists them on other systems.
EOF
}

say() { printf 'x: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Builds the named parts, or all. COMPASS_MLIR=OFF leaves the dialect out of "all".
build_parts() {
  local mlir=${COMPASS_MLIR:-ON} parts
  if (($#)); then
    if [[ " $* " == *" mlir "* ]]; then mlir=ON; else mlir=OFF; fi
  fi
  if [[ $mlir == ON ]]; then need build mlir; else need build; fi
  parts=$(IFS=';' && echo "$*")
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING \
    -DCOMPASS_MLIR="$mlir" -DCOMPASS_PARTS="$parts" -DCOMPASS_TESTS="${with_tests:-OFF}" \
    -DCOMPASS_CARGO_TARGET_DIR="$(realpath -m "$CARGO_TARGET_DIR")" >/dev/null
  cmake --build "$build" >&2
}

command=${1:-help}
shift || true
case $command in
  build)
    (($#)) || need fortran
    build_parts "$@"
    ;;
  install)
    [[ $# == 1 && -n $1 && $1 != -* ]] || die "install takes one argument, the folder to install into"
    need fortran
    build_parts
    cmake --install "$build" --prefix "$(realpath -m -- "$1")"
    ;;
  package)
    need fortran package
    build_parts
    cpack --config "$build/CPackConfig.cmake"
    ;;
  demo)
    build_parts plugin runtime driver mtx
    exec "$root/tools/bench/run" demo "$@"
    ;;
  bench)
    # With another tree to measure, or nothing to be built, compass is left as it is.
    if [[ ! " $* " =~ \ (--build[\ =]|--no-build\ |--help\ |-h\ ) ]]; then
      need fortran bench
      build_parts
    fi
    exec "$root/tools/bench/run" bench "$@"
    ;;
  fuzz | corpus)
    if [[ ! " $* " =~ \ (--build[\ =]|--self-check\ |--print\ |--help\ |-h\ ) ]]; then
      need fortran "$command"
      build_parts plugin runtime driver
    fi
    PATH=$(llvm_prefix)/bin:$PATH
    if [[ $command == corpus ]]; then exec python3 "$root/test/corpus/survey.py" "$@"; fi
    PYTHONPATH=$root/tools exec python3 -P -m fuzz "$@"
    ;;
  test) run_tests "$@" ;;
  help | -h | --help) usage ;;
  *)
    usage >&2
    die "there is no command '$command'"
    ;;
esac
