#!/bin/sh
# A stand-in for compass-cc with the fault that $FAULT names. Each concerns `continue`.
case ${FAULT:-bits} in
  bits) exec clang -Dcontinue=break "$@" ;;
  run) exec clang '-Dcontinue=__builtin_trap()' "$@" ;;
  panic)
    if grep -q continue kernels.c; then echo "thread panicked at plan.rs" >&2; fi
    exec clang "$@"
    ;;
esac
