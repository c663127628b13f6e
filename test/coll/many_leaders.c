// In a small all-to-all among nine nodes, a leader sends to four others and not to all eight.
// test: ranks=10 layouts=shm abis=mpich env=SLUICE_PRETEND_NODES=9
#include "forms.h"
#include "support/counter.h"

enum { RANKS = 10, NODES = 9, HOPS = 4, COUNT = 64 };

int main(void)
{
    MPI_Init(NULL, NULL);
    int out[RANKS][COUNT], in[RANKS][COUNT];
    for (int rank = 0; rank < RANKS; rank++)
        for (int i = 0; i < COUNT; i++)
            out[rank][i] = (world_rank() * RANKS + rank) * COUNT + i;
    const meter eager = meter_start("network_eager_messages");
    const meter rendezvous = meter_start("network_rendezvous_messages");
    MPI_Alltoall(out, COUNT, MPI_INT, in, COUNT, MPI_INT, MPI_COMM_WORLD);
    int messages = (int)(meter_end(eager) + meter_end(rendezvous));
    for (int rank = 0; rank < RANKS; rank++)
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(in[rank][i], (rank * RANKS + world_rank()) * COUNT + i);
    MPI_Allreduce(MPI_IN_PLACE, &messages, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(messages, NODES * HOPS);
    return MPI_Finalize();
}
