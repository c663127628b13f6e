/* The C half of classic.F90. */
#include <mpi.h>

int c_sees_and_sets_(const MPI_Fint *comm, const MPI_Fint *keyval, const MPI_Aint *expected,
                     const MPI_Fint *status_ignore)
{
    const MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &found);
    const int sees = found && *value == *expected && status_ignore == MPI_F_STATUS_IGNORE;
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *keyval, (void *)12);
    return sees;
}
