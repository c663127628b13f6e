// Every collective against a plain reference, with seeded random forms, sizes, roots and datatypes,
// by messages and on shared memory, in shuffled and uneven communicators, in graphs and in
// intercommunicators. An argument sets the number of rounds, and a second the seed.
// test: ranks=1,2,3,4,5,6,7,8,9,10,11,12,13 layouts=shm abis=mpich
// test: ranks=2,3,6 layouts=shm abis=mpich env=SLUICE_BYPASS_PERCENT=0
// test: ranks=2,5 layouts=shm,mixed,ucx abis=standard
// test: ranks=3,4,7,13 layouts=shm abis=mpich env=SLUICE_PRETEND_NODES=3 slow
// test: ranks=3,8 layouts=mixed abis=mpich slow
// test: ranks=11 layouts=shm abis=mpich env=SLUICE_PRETEND_NODES=5 slow
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 args=1 timeout=180
// test: ranks=19 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=19:19:19 args=3
// test: ranks=37 layouts=mixed abis=mpich env=SLUICE_PRETEND_CORES=8:8:8 args=2 timeout=180 slow
// test: ranks=21 layouts=shm abis=mpich args=2
#include "every.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 6;
    const uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : (uint64_t)world_size();
    make_types_and_operations();
    try_every_collective(MPI_COMM_WORLD, rounds, seed);
    free_types_and_operations();
    return MPI_Finalize();
}
