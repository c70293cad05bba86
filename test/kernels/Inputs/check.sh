#!/usr/bin/env bash
# Usage: check.sh BUILD OUTPUT COMPILER [FLAGS...] FOLDER
#
# %same shows that compass's build prints what the plain one does, which may be a failed check.
# This shows that the checks pass, serially and in the OpenMP twin, with the kernel in a file of
# its own. They also run on a matrix from a file if the program takes one.
set -euo pipefail

build=$1 program=$2 folder=${*: -1} compile=("${@:3:$#-3}")
compile+=(-DSEPARATE_KERNEL "$folder"/main.* "$folder"/kernel.[cf]* -lm -o "$program")

passes() {
  OMP_NUM_THREADS=3 "$program" "$@" | tee "$program.out"
  grep -q '^hash ' "$program.out"
  grep -q '^check .*: ok$' "$program.out"
}

"${compile[@]}" -fopenmp
passes small
if grep -q MATRIX "$folder"/main.*; then
  "${compile[@]}" -fuse-ld=lld -DMATRIX_MARKET "-I$folder/../../tools/mtx/include" \
    "$build/lib/libcompass_mtx.a"
  passes "$(dirname "$0")/ragged.mtx"
else
  "${compile[@]}"
fi
passes small
