#!/bin/bash
# What registration asks of UCX.
# test: layouts=mixed
. "$SOURCE/test/device/device.sh"

read -ra ucx_flags < <(pkg-config --cflags ucx; echo)
compile memory/spy.c spy.o -c "${ucx_flags[@]}"
compile memory/watched.c watched spy.o -rdynamic
compile_on_device memory/refused.c refused spy.o -rdynamic

export SLUICE_NETWORK_EAGER_LIMIT=64k
"$MPIEXEC" -n 3 ./watched
"$MPIEXEC" -n 2 ./refused
