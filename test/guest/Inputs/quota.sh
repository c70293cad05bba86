#!/bin/sh
# quota.sh CORES PROGRAM: in a private mount namespace, shows PROGRAM a cgroup with that quota.
set -eu
mount -t tmpfs mock /sys/fs/cgroup
cd /sys/fs/cgroup
echo "0::/" >membership
mount --bind membership "/proc/$$/cgroup"
echo cpu >cgroup.controllers
echo "${1}00000 100000" >cpu.max
exec "$2"
