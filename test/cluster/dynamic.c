/* Starts MPI twice through sessions. With an argument, it spawns that many children instead. */
#include "support/check.h"

static int count_members(MPI_Comm comm)
{
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm);
    return count;
}

static void use_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_size(group, &size);
    CHECK_EQ(count_members(comm), size);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void use_spawn(char **argv)
{
    MPI_Comm others, all;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&others);
    bool is_child = others != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, (int)strtol(argv[1], NULL, 10), MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(others, is_child, &all);
    printf("%d together\n", count_members(all));
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&others);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        use_spawn(argv);
    } else {
        use_session();
        use_session();
    }
    return 0;
}
