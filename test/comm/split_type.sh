#!/bin/bash
# MPI_Comm_split_type by node, hardware and resource block, and the blocks' process sets.
# test: abis=mpich,standard
# shellcheck source=test/support/check.sh
. "$SOURCE/test/support/check.sh"

[ "$(nproc)" -ge 2 ] || skip "there is only one CPU to bind to"
compile comm/split_type.c split

expect 0 '^0 3 3 3$' "$MPIEXEC" -n 4 ./split shared
SLUICE_PRETEND_NODES=2 expect 0 '^0 1 2 2$' "$MPIEXEC" -n 4 ./split shared
SLUICE_PRETEND_NODES=2 expect 0 '^1 1 0 0$' "$MPIEXEC" -bind-to none -n 4 ./split across
expect 0 '^3 3 3$' "$MPIEXEC" -n 3 ./split hardware mpi_shared_memory

bound=("$MPIEXEC" -bind-to hwthread -n 2 ./split)
expect 0 '^2 2$' "${bound[@]}" hardware hwloc://Machine
expect 0 '^1 1$' "${bound[@]}" hardware pu
expect 0 '^0 0$' "${bound[@]}" hardware teapot
expect 0 '^hwloc://[A-Za-z0-9]+ 1 1$' "${bound[@]}" unguided
expect 0 '^1 1$' "${bound[@]}" info hwloc://PU

unbound=("$MPIEXEC" -bind-to none -n 2 ./split)
expect 0 '^0 0$' "${unbound[@]}" hardware hwloc://PU
expect 0 '^none 0 0$' "${unbound[@]}" unguided
expect 0 '^0 0$' "${unbound[@]}" info hwloc://PU
expect 0 '^1 1$' "${unbound[@]}" pset mpi://SELF

in_blocks() {
    "$MPIEXEC" --block solver=hwt:1 -n 2 ./split "$@" : --block viz=hwt:1 -n 1 ./split "$@"
}
expect 0 '^2 2 1$' in_blocks hardware resource_block
expect 0 '^2 2 0$' in_blocks pset sluice://block/solver
expect 0 '^mpi://WORLD=3 mpi://SELF=1 sluice://block/solver=2 sluice://block/viz=1 4 4 4$' \
    in_blocks psets
