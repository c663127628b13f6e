/* The info key resource_block places the children in a block that the parent has defined. */
// test: ranks=1
#include <mpi-ext.h>
#include <sched.h>

#include "support/check.h"

static void be_child(MPI_Comm parent)
{
    char name[MPIX_MAX_BLOCK_NAME];
    int length;
    MPIX_Resource_block_get_name(name, &length);
    cpu_set_t cpus;
    CHECK_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    CHECK_EQ(CPU_COUNT(&cpus), 1);
    MPI_Send(name, length + 1, MPI_CHAR, 0, 0, parent);
}

static MPI_Comm be_parent(const char *program)
{
    const MPIX_Unit unit = {MPIX_UNIT_HWT, 1};
    MPIX_Resource_block(MPIX_BLOCK_DEFINE, "workers", &unit, 1, MPI_INFO_NULL);
    MPI_Info info;
    MPI_Comm child;
    MPI_Info_create(&info);
    MPI_Info_set(info, "resource_block", "workers");
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, info, 0, MPI_COMM_SELF, &child, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    char name[MPIX_MAX_BLOCK_NAME];
    MPI_Recv(name, sizeof name, MPI_CHAR, 0, 0, child, MPI_STATUS_IGNORE);
    CHECK(strcmp(name, "workers") == 0);
    return child;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        other = be_parent(argv[0]);
    else
        be_child(other);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
