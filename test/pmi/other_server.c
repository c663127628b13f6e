/* For other_server.py: a spawn whose second program the plain protocol cannot carry. */
#include "support/check.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    char *commands[] = {"true", "true"};
    char **arguments[] = {(char *[]){NULL}, (char *[]){"two\nlines", NULL}};
    const MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    MPI_Comm none;
    CHECK_ERROR(MPI_Comm_spawn_multiple(2, commands, arguments, (int[]){1, 1}, infos, 0,
                                        MPI_COMM_SELF, &none, MPI_ERRCODES_IGNORE),
                MPI_ERR_SPAWN, "line break");
    return MPI_Finalize();
}
