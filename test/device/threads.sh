#!/bin/bash
# Threads on the device alone, under its one lock: when they spin, and when they sleep at once.
# test: layouts=shm,ucx
. "$SOURCE/test/device/device.sh"

compile_on_device device/threads.c threads
expect 0 '' "$MPIEXEC" -n 2 ./threads
expect 0 '' env SLUICE_SPIN_TIME=0 SLUICE_YIELD_TIME=0 "$MPIEXEC" -n 2 ./threads
