#!/bin/sh
set -e
# numba keys its cache by processor. Naming a level lets any host reuse what the build compiled.
if grep -qw avx2 /proc/cpuinfo; then
    export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=
fi
# It also reads a cache only from a folder that it can write to.
if [ ! -d "$NUMBA_CACHE_DIR" ]; then
    cp -r /opt/twigline/compiled "$NUMBA_CACHE_DIR"
fi
exec twigline "$@"
