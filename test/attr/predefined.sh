#!/bin/bash
# The predefined attributes follow the command line.
# test: abis=mpich,standard
# shellcheck source=test/support/check.sh
. "$SOURCE/test/support/check.sh"

compile attr/predefined.c check
cpus=$(nproc --all)
expect 0 '' "$MPIEXEC" -usize 17 -n 2 ./check 0 17 17 : -n 1 ./check 1 17 17
expect 0 '' "$MPIEXEC" -n 1 ./check 0 1 "$cpus"
expect 0 '' "$MPIEXEC" -n 5 ./check 0 5 $((cpus > 5 ? cpus : 5))
