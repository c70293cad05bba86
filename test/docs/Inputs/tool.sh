#!/usr/bin/env bash
# Stands in for the tool that it is named as, and adds the call to the file $CALLS.
# The tool in $FAILING fails. With $BARE_MIRROR, apt lists only the main suite, from there.

name=${0##*/}
case $name in
  sudo) exec "$@" ;;
  apt-cache) [[ -n ${BARE_MIRROR:-} ]] || echo llvm-22 ;;
  apt-get) [[ $1 != indextargets ]] || echo "$BARE_MIRROR/" ;;
  lit) echo '  Passed: 5' ;;
esac
echo "$name $*" >>"$CALLS"
[[ $name != "${FAILING:-}" ]]
