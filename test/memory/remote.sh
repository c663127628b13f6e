#!/bin/bash
# test: layouts=shm,ucx,mixed
. "$SOURCE/test/device/device.sh"

compile_on_device memory/remote.c remote
"$MPIEXEC" -n 4 ./remote
SLUICE_CHANNELS=shm SLUICE_PRETEND_NODES=1 SLUICE_KERNEL_COPY=0 "$MPIEXEC" -n 2 ./remote unreachable
