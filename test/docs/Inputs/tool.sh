#!/usr/bin/env bash
# Stands in for the tool that it is named as, and adds the call to the file $CALLS.
# The tool in $FAILING fails.

name=${0##*/}
case $name in
  sudo) exec "$@" ;;
  lit) echo '  Passed: 5' ;;
esac
echo "$name $*" >>"$CALLS"
[[ $name != "${FAILING:-}" ]]
