#!/bin/bash
# A fatal error ends the job, and says where and why.
# test: abis=mpich,standard recorded
# shellcheck source=test/support/check.sh
. "$SOURCE/test/support/check.sh"

compile errhan/fatal.c fatal
expect 0 '' "$MPIEXEC" -n 2 ./fatal never
expect error 'MPI_Send on rank 1: dest is 9.*MPI_ERR_RANK' "$MPIEXEC" -n 2 ./fatal rank
expect error 'MPI_Init on rank 1: .*already been initialized' "$MPIEXEC" -n 2 ./fatal twice
expect error 'on rank 1: the mesh is tangled' "$MPIEXEC" -n 2 ./fatal own
expect 42 'MPI_Abort on rank 1 with error code 42' "$MPIEXEC" -n 2 ./fatal abort
expect error 'error code 256' "$MPIEXEC" -n 2 ./fatal abort256
expect error 'MPI_Barrier: called before MPI_Init' "$MPIEXEC" -n 2 ./fatal early
expect error 'MPI_Barrier: called before MPI_Init' ./fatal early
expect error 'MPI_Barrier on rank .: called after MPI_Finalize' "$MPIEXEC" -n 2 ./fatal late
expect error 'MPI_Init on rank 0: .*already been finalized' ./fatal again

for way in early rank late; do
    expect 0 '' "$MPIEXEC" -initial-errhandler mpi_errors_return -n 2 ./fatal $way
done

# Only in MPICH's ABI does a communicator without a handler of its own follow MPI_COMM_WORLD.
case $MPICC in
*_abi) expect error 'dest is 9' "$MPIEXEC" -n 2 ./fatal inherited ;;
*) expect 0 '' "$MPIEXEC" -n 2 ./fatal inherited ;;
esac
