/* For dead_rank.sh. A job dies inside a constructor, having done its part for only some ranks.
 * The first argument says whether this job is the first, the second or the victim's, the next
 * whether there is a second, and the last which constructor it is. */
#include <unistd.h>

#include "coll/meet.h"

static int construct(int which, MPI_Comm all, MPI_Comm half)
{
    int rank;
    MPI_Comm made;
    MPI_Win win;
    MPI_File file;
    MPI_Comm_rank(all, &rank);
    switch (which) {
    case 0:
        return MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    case 1:
        return MPI_Win_create_dynamic(MPI_INFO_NULL, all, &win);
    case 2:
        return MPI_File_open(all, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    default:
        return MPI_Intercomm_create(half, 0, all, 1 - rank % 2, 0, &made);
    }
}

static MPI_Comm merge(MPI_Comm comm, const char *link, bool is_client)
{
    MPI_Comm inter = meet(comm, link, is_client), merged;
    MPI_Intercomm_merge(inter, is_client, &merged);
    MPI_Comm_free(&inter);
    return merged;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const bool is_victim = strcmp(argv[1], "victim") == 0;
    const bool has_second = !is_victim && strcmp(argv[2], "yes") == 0;
    MPI_Comm survivors = MPI_COMM_WORLD, half;
    if (has_second)
        survivors = merge(MPI_COMM_WORLD, "inner", strcmp(argv[1], "second") == 0);
    MPI_Comm all = merge(survivors, "port", is_victim);
    int rank, numbers[2][8] = {0};
    MPI_Comm_rank(all, &rank);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    MPI_Comm_split(all, rank % 2, 0, &half);
    /* No link may still be opening when the victim dies: see UCX in docs/tuning.md. */
    CHECK_EQ(MPI_Alltoall(numbers[0], 1, MPI_INT, numbers[1], 1, MPI_INT, all), MPI_SUCCESS);
    CHECK_EQ(MPI_Barrier(all), MPI_SUCCESS);
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 3, 0, all);
    if (is_victim) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, all, MPI_STATUS_IGNORE);
        ualarm(100000, 0);
    }
    if (rank == 0) /* comes only after the death */
        CHECK(MPI_Recv(NULL, 0, MPI_INT, 3, 0, all, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK_ERROR(construct((int)strtol(argv[3], NULL, 10), all, half), MPI_ERR_PROC_ABORTED, "");
    MPI_Barrier(survivors);
    MPI_Comm_free(&half);
    MPI_Comm_free(&all);
    if (has_second)
        MPI_Comm_free(&survivors);
    return MPI_Finalize();
}
