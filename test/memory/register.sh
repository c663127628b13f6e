#!/bin/bash
# test: layouts=shm,ucx
. "$SOURCE/test/device/device.sh"

compile_on_device memory/register.c register
SLUICE_REGISTER_LIMIT=1M "$MPIEXEC" -n 2 ./register
export SLUICE_CHANNELS=shm
SLUICE_REGISTER_LIMIT=1M "$MPIEXEC" -n 2 ./register old-kernel
SLUICE_REGISTER_LIMIT=2T "$MPIEXEC" -n 2 ./register long
