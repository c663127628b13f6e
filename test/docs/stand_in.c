/* Stands in for the programs that the manual's commands name, and notes that it ran on Sluice. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    const char *note = getenv("NOTE_OF_RUN");
    if (!strstr(version, "Sluice") || !note || close(creat(note, 0600)) != 0)
        return 1;
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}
