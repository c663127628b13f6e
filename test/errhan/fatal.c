/* Ends in the way that its argument names, for fatal.sh. */
#include "support/check.h"

static void fail_while_running(const char *way)
{
    if (strcmp(way, "rank") == 0)
        MPI_Send(NULL, 0, MPI_INT, 9, 0, MPI_COMM_WORLD);
    if (strcmp(way, "inherited") == 0) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_SELF, &copy);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Send(NULL, 0, MPI_INT, 9, 0, copy);
        MPI_Comm_free(&copy);
    }
    if (strcmp(way, "twice") == 0)
        MPI_Init(NULL, NULL);
    if (strcmp(way, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (strcmp(way, "abort256") == 0)
        MPI_Abort(MPI_COMM_WORLD, 256);
    if (strcmp(way, "own") == 0) {
        int error_class;
        MPI_Add_error_class(&error_class);
        MPI_Add_error_string(error_class, "the mesh is tangled");
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, error_class);
    }
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    if (strcmp(argv[1], "early") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init(NULL, NULL);
    if (world_rank() == 1)
        fail_while_running(argv[1]);
    MPI_Finalize();
    if (strcmp(argv[1], "late") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "again") == 0)
        MPI_Init(NULL, NULL);
    return 0;
}
