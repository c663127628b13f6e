/* A neighbourhood collective on MPI_BOTTOM, with the addresses in its displacements. */
// test: ranks=1
#include "support/check.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){true}, false, &ring);
    int out[] = {1, 2}, in[] = {0, 0};
    const int ones[] = {1, 1};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Aint from[2], to[2];
    for (int i = 0; i < 2; i++) {
        MPI_Get_address(&out[i], &from[i]);
        MPI_Get_address(&in[i], &to[i]);
    }
    MPI_Neighbor_alltoallw(MPI_BOTTOM, ones, from, types, MPI_BOTTOM, ones, to, types, ring);
    CHECK(in[0] == 2 && in[1] == 1);
    MPI_Comm_free(&ring);
    return MPI_Finalize();
}
