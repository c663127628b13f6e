/* Connects jobs that were started apart. */
#ifndef SLUICE_TEST_MEET_H
#define SLUICE_TEST_MEET_H

#include <unistd.h>

#include "support/check.h"

/* The port's name is passed as the target of a symbolic link. */
static inline MPI_Comm meet(MPI_Comm comm, const char *link, bool is_client)
{
    char port[MPI_MAX_PORT_NAME] = "";
    int rank;
    MPI_Comm inter;
    MPI_Comm_rank(comm, &rank);
    if (is_client) {
        while (readlink(link, port, sizeof port - 1) < 0)
            usleep(1000);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, comm, &inter);
        return inter;
    }
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        CHECK(symlink(port, link) == 0);
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, comm, &inter);
    return inter;
}

/* The two sides in a test of a rank's death. */
typedef struct Sides {
    bool is_one_job, is_victim;
    MPI_Comm own, inter;
} Sides;

/* `role` is "victim" or "survivor" for a whole job, or "both" for one whose last rank is to die. */
static inline Sides take_sides(const char *role)
{
    Sides sides = {strcmp(role, "both") == 0, strcmp(role, "victim") == 0, MPI_COMM_WORLD, 0};
    if (!sides.is_one_job) {
        sides.inter = meet(MPI_COMM_WORLD, "port", sides.is_victim);
        return sides;
    }
    const int last = world_size() - 1;
    sides.is_victim = world_rank() == last;
    MPI_Comm_split(MPI_COMM_WORLD, sides.is_victim, 0, &sides.own);
    MPI_Intercomm_create(sides.own, 0, MPI_COMM_WORLD, sides.is_victim ? 0 : last, 0, &sides.inter);
    return sides;
}

/* A job that has lost a rank cannot finalize. */
static inline int end_survivors(Sides *sides)
{
    MPI_Comm_free(&sides->inter);
    if (!sides->is_one_job)
        return MPI_Finalize();
    CHECK_EQ(MPI_Barrier(sides->own), MPI_SUCCESS);
    if (world_rank() > 0)
        pause();
    fputs("all have survived\n", stderr);
    return MPI_Abort(MPI_COMM_WORLD, 1);
}

#endif
