/* Checks on communicators, by sending messages over them. */
#ifndef SLUICE_TEST_MEMBERS_H
#define SLUICE_TEST_MEMBERS_H

#include "support/check.h"

enum { MOST_MEMBERS = 16 };

/* Every rank sends its `name` to each that it can address, and must get `names` in rank order. */
static inline void check_peers(MPI_Comm comm, int name, int count, const int names[])
{
    int is_inter, peers, got[MOST_MEMBERS];
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    CHECK_EQ(peers, count);
    MPI_Request sends[MOST_MEMBERS];
    for (int rank = 0; rank < count; rank++)
        MPI_Isend(&name, 1, MPI_INT, rank, 0, comm, &sends[rank]);
    for (int rank = 0; rank < count; rank++) {
        MPI_Recv(&got[rank], 1, MPI_INT, rank, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
        MPI_Wait(&sends[rank], MPI_STATUS_IGNORE);
        CHECK_EQ(got[rank], names[rank]);
    }
    memset(got, -1, sizeof got);
    MPI_Allgather(&name, 1, MPI_INT, got, 1, MPI_INT, comm);
    CHECK(memcmp(got, names, count * sizeof *got) == 0);
}

/* CHECK_PEERS(comm, 4, 2, 0): the ranks that it addresses have these world ranks. */
#define CHECK_PEERS(comm, ...) \
    check_peers(comm, world_rank(), COUNT_OF(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})

static inline int relation_of(MPI_Comm a, MPI_Comm b)
{
    int relation;
    MPI_Comm_compare(a, b, &relation);
    return relation;
}

static inline MPI_Group group_of_world_ranks(int count, const int ranks[])
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    MPI_Group_free(&world);
    return group;
}

#endif
