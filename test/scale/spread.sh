#!/bin/bash
# Ranks that outnumber their CPUs spread over them, and are left unbound.
# test: alone
. "$SOURCE/test/support/check.sh"

cpus=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
[[ $cpus == *,* ]] || skip "there is only one CPU"
compile scale/spread.c spread
taskset -c "$cpus" "$MPIEXEC" -n 6 ./spread on
SLUICE_BALANCE=0 taskset -c "$cpus" "$MPIEXEC" -n 6 ./spread off
