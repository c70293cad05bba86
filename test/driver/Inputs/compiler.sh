#!/bin/sh
# Stands in for a compiler: introduces itself as BANNER, and otherwise does ACTION.
if [ "$1" = --version ]; then echo "$BANNER"; else eval "$ACTION"; fi
