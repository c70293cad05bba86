#!/usr/bin/env bash
# Usage: source checkout.sh ROOT
#
# Fills the current folder with a checkout whose ./x builds and installs nothing: each tool that it
# calls is tool.sh, and the Python commands stop once they have read their options.

inputs=$(dirname "${BASH_SOURCE[0]}")
ln -s "$1"/{x,tools,test} .
mkdir -p bin build/venv/bin
cp tools/x/requirements.txt build/venv
for tool in bin/{apt-cache,apt-get,cargo,clang-format,cmake,cpack,git,lit,shellcheck,sudo} \
  build/venv/bin/{mypy,ruff}; do
  ln -s "$inputs/tool.sh" "$tool"
done
printf '#!/bin/bash\nexec %q %q "$@"\n' "$(command -v python3)" "$inputs/options.py" >bin/python3
chmod +x bin/python3

# Every package is installed but those in $MISSING.
dpkg-query() { [[ " ${MISSING:-} " == *" ${*: -1} "* ]] || echo installed; }
export -f dpkg-query
export PATH=$PWD/bin:$PATH LLVM_SYS_221_PREFIX=$PWD CALLS=$PWD/calls
