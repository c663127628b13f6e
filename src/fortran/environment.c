/* The common blocks, and the routines that take no command line in Fortran. */
#include "fortran/fortran.h"

#ifndef OPEN_MPI
/* Fortran compilers align common blocks so. */
#define SPECIAL __attribute__((weak, aligned(16)))

struct fortran_single_constants mpipriv1_ SPECIAL;
struct fortran_array_constants mpipriv2_ SPECIAL;
struct fortran_string_constants mpiprivc_ SPECIAL;
MPI_Fint mpifcmb5_ SPECIAL, mpifcmb9_ SPECIAL, mpifcmba_ SPECIAL;

MPI_Fint MPIR_F08_MPI_BOTTOM SPECIAL, MPIR_F08_MPI_IN_PLACE SPECIAL;
MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ SPECIAL, MPIR_F08_MPI_STATUSES_IGNORE_OBJ SPECIAL;
MPI_Fint F08(buffer_automatic) SPECIAL, F08(errcodes_ignore) SPECIAL;
MPI_Fint F08(unweighted) SPECIAL, F08(weights_empty) SPECIAL;
char F08(argv_null) SPECIAL, F08(argvs_null) SPECIAL;
#endif

/* Not in MPI_INIT, because the C part of a program may be the one that starts MPI. */
__attribute__((constructor)) static void tell_c_the_addresses(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)FORTRAN_STATUS_IGNORE;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)FORTRAN_STATUSES_IGNORE;
    MPI_F08_STATUS_IGNORE = (MPI_F08_status *)FORTRAN_STATUS_IGNORE;
    MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)FORTRAN_STATUSES_IGNORE;
}

int fortran_init(void)
{
    return MPI_Init(NULL, NULL);
}

int fortran_init_thread(int required, int *provided)
{
    return MPI_Init_thread(NULL, NULL, required, provided);
}

int fortran_info_create_env(MPI_Info *info)
{
    return MPI_Info_create_env(0, NULL, info);
}

/* All that it is for is to be a call that the Fortran compiler cannot see into. */
void fortran_sync_reg(const void *buffer)
{
    (void)buffer;
}
