/* corners ignored: calls with counts that MPI ignores, on two ranks.
 * corners failure: a rank ends its only session and fails, while the other waits for that. */
#include <fcntl.h>
#include <unistd.h>

#include "support/check.h"

enum { IGNORED = 1000000 };

static void pass_ignored_counts(void)
{
    int values[2] = {0};
    MPI_Comm across;
    MPI_Init(NULL, NULL);
    const bool is_root = world_rank() == 0;
    MPI_Scatter(values, 1, MPI_INT, is_root ? MPI_IN_PLACE : values, is_root ? IGNORED : 1, MPI_INT,
                0, MPI_COMM_WORLD);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, is_root, 0, &across);
    MPI_Gather(&values[0], is_root ? IGNORED : 1, MPI_INT, &values[1], 1, MPI_INT,
               is_root ? MPI_ROOT : 0, across);
    MPI_Comm_free(&across);
    MPI_Finalize();
}

static int fail_after_session(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
    const char *rank = getenv("PMI_RANK");
    if (rank && strcmp(rank, "1") == 0) {
        CHECK(open("alive", O_WRONLY) >= 0);
        return 3;
    }
    char byte; /* the pipe ends when the other rank has exited */
    CHECK(read(open("alive", O_RDONLY), &byte, 1) == 0);
    return 3;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "failure") == 0)
        return fail_after_session();
    pass_ignored_counts();
    return 0;
}
