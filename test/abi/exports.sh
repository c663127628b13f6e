#!/bin/bash
# Each library has its soname, exports all that mpi.h declares and nothing of its insides, and
# never calls an MPI function itself, so that a profiler sees only the program's calls.
# test: abis=mpich args=libmpi.so.12
# test: abis=standard args=libmpi_abi.so.1
. "$SOURCE/test/support/check.sh"

library=$PREFIX/lib/$1
expect 0 "soname: \[$1\]" readelf -d "$library"
if grep -E 'libuc[pst]|libpmix|libhwloc' output; then fail "$1 loads these in every job"; fi

nm -D --defined-only "$library" | awk '{print $3}' | sort >exported
if grep -vE '^(P?MPIX?_.*|MPIR_Dup_fn)$' exported; then fail "$1 exports these"; fi

echo '#include <mpi.h>' | "$MPICC" -E -P -xc - | grep -v '^typedef' |
    grep -oE '^\w+ P?MPI_\w+\(' | grep -oE 'P?MPI_\w+\($' | tr -d '(' | sort >declared
[ "$(wc -l <declared)" -gt 800 ] || fail "too few functions in mpi.h"
if comm -23 declared exported | grep .; then fail "$1 lacks these"; fi

if readelf -rW "$library" | grep -E 'JUMP_SLOT.* MPIX?_'; then fail "$1 calls these"; fi
