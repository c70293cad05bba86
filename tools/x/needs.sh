# shellcheck shell=bash disable=SC2154
# What each command needs from the system, and how to get it.

# A line is: a group, a Debian 12 package, and how to see it on another system. That is a command
# on PATH, a file under LLVM's prefix (llvm:), or a pkg-config module (pc:).
requirements='
build   ca-certificates     -
build   g++                 c++
build   cmake               cmake
build   ninja-build         ninja
build   pkg-config          pkg-config
build   python3             python3
build   llvm-22-dev         llvm:include/llvm/Plugins/PassPlugin.h
build   clang-22            llvm:bin/clang
build   libclang-22-dev     llvm:include/clang-c/Index.h
build   lld-22              llvm:bin/ld.lld
build   libomp-22-dev       llvm:lib/clang/22/include/omp.h
build   libz3-dev           pc:z3
build   libzstd-dev         pc:libzstd
build   zlib1g-dev          pc:zlib
fortran flang-22            llvm:bin/flang
mlir    libmlir-22-dev      llvm:include/mlir-c/IR.h
mlir    mlir-22-tools       llvm:bin/mlir-tblgen
mlir    libpolly-22-dev     llvm:include/polly
bench   libpolly-22-dev     llvm:include/polly
package dpkg-dev            dpkg-shlibdeps
package file                file
lint    clang-format-22     llvm:bin/clang-format
lint    shellcheck          shellcheck
lint    python3-venv        -
lint    git                 git
lit     llvm-22-tools       llvm:bin/FileCheck
lit     libclang-rt-22-dev  llvm:lib/clang/22/lib
lit     libeigen3-dev       pc:eigen3
bench   gfortran            gfortran
lit     python3-dev         python3-config
lit     chromium            chromium
lit     make                make
lit     meson               meson
lit     autoconf            autoconf
lit     ccache              ccache
bench   libmpich-dev        pc:mpich
bench   mpich               mpicc
lit     libopenmpi-dev      pc:ompi
fuzz    csmith              csmith
fuzz    libcsmith-dev       -
bench   libeigen3-dev       pc:eigen3
corpus  libpolly-22-dev     llvm:include/polly
corpus  libeigen3-dev       pc:eigen3
'

system=$(grep -shE '^(ID|VERSION_ID)=' /etc/os-release | sort | xargs || true)

is_debian_12() { [[ $system == 'ID=debian VERSION_ID=12' ]]; }

llvm_prefix() {
  if [[ -n ${LLVM_SYS_221_PREFIX:-} ]]; then
    echo "$LLVM_SYS_221_PREFIX"
  elif command -v llvm-config-22 >/dev/null; then
    llvm-config-22 --prefix
  elif [[ $(llvm-config --version 2>/dev/null) == 22.* ]]; then
    llvm-config --prefix
  fi
}

is_present() {
  local package=$1 sign=$2 prefix
  if is_debian_12; then
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]]
    return
  fi
  case $sign in
    -) ;;
    llvm:*) prefix=$(llvm_prefix) && [[ -n $prefix && -e $prefix/${sign#llvm:} ]] ;;
    pc:*) pkg-config --exists "${sign#pc:}" 2>/dev/null ;;
    *) command -v "$sign" >/dev/null ;;
  esac
}

# A bare root lists only Debian's main suite. The security suite lies beside that on its mirror.
sources_with_security() {
  local mirrors
  # shellcheck disable=SC2016 # apt expands the field.
  mapfile -t mirrors < <(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm')
  [[ ! -f /etc/apt/sources.list ]] || cat /etc/apt/sources.list
  ((${#mirrors[@]} == 0)) || printf '\ndeb %s-security bookworm-security main\n' "${mirrors[0]%/}"
}

install_packages() {
  local as_root=() sources=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get update && apt-get install $*"
    as_root=(sudo)
  fi
  say "installing with apt-get: $*"
  "${as_root[@]}" apt-get update -qq >&2 || say "some package lists could not be refreshed"
  if [[ -z $(apt-cache madison llvm-22) ]]; then
    say "LLVM 22 is in Debian's security suite, which is added for this install alone"
    mkdir -p "$build"
    sources_with_security >"$build/sources.list"
    sources=(-o "Dir::Etc::SourceList=$build/sources.list")
    "${as_root[@]}" apt-get "${sources[@]}" update -qq >&2 || say "that suite could not be read"
  fi
  # --no-remove: a conflict, such as another libomp, is for the user to settle.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get "${sources[@]}" install -qq --no-install-recommends --no-remove \
    -o DPkg::Lock::Timeout=120 "$@" >&2 ||
    die "could not install them; to see why, or to replace what conflicts, run: apt-get install $*"
}

# Makes sure of the named groups, and tells cargo's build scripts where LLVM is.
need() {
  local group package sign missing=()
  command -v cargo >/dev/null || die "Rust is missing; see https://rustup.rs"
  while read -r group package sign; do
    if [[ -n $group && " $* " == *" $group "* ]] && ! is_present "$package" "$sign"; then
      missing+=("$package")
    fi
  done <<<"$requirements"
  if ((${#missing[@]})); then
    is_debian_12 || die "missing, by their Debian names: ${missing[*]}"
    install_packages "${missing[@]}"
  fi
  LLVM_SYS_221_PREFIX=$(llvm_prefix)
  export LLVM_SYS_221_PREFIX MLIR_SYS_220_PREFIX=$LLVM_SYS_221_PREFIX
  export TABLEGEN_220_PREFIX=$LLVM_SYS_221_PREFIX
}

# Puts the pinned Python tools in build/venv.
need_python_tools() {
  local venv=$build/venv wanted=$root/tools/x/requirements.txt
  cmp -s "$wanted" "$venv/requirements.txt" && return
  say "installing into build/venv: $(xargs <"$wanted")"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$wanted"
  cp "$wanted" "$venv/requirements.txt"
}

# Whether `cargo SUBCOMMAND` works, after asking rustup for its COMPONENT if it does not.
has_cargo_tool() {
  local subcommand=$1 component=$2
  cargo "$subcommand" --version &>/dev/null && return
  command -v rustup >/dev/null || return 1
  say "installing with rustup: $component"
  rustup component add "$component" >&2
}
