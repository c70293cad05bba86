#!/bin/sh
# check.sh FOLDER KERNEL TRANSFORMS [small]: emits a built-in kernel, and runs check.c on it.
set -eu
folder=$1 kernel=$2 transforms=$3
shift 3
mkdir -p "$folder"
compass-opt "$kernel" -t "$transforms" --emit "$folder/k"
# Every layout of a kernel has the same declarations, so one object serves them all.
if [ ! -f "$folder/$kernel.o" ]; then
  clang -O1 -c -I"$folder" -D"$(echo "$kernel" | tr a-z- A-Z_)" "$(dirname "$0")/check.c" \
    -o "$folder/$kernel.o"
fi
clang -fuse-ld=lld -fopenmp "$folder/$kernel.o" "$folder/k.o" -lm -o "$folder/check"
KMP_BLOCKTIME=0 "$folder/check" "$@"
