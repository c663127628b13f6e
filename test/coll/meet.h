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

#endif
