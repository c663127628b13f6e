/* The common blocks, and the routines that take no command line in Fortran. */
#include "fortran/fortran.h"

/* A program that has these blocks itself takes their place. Fortran compilers align them so. */
#define COMMON_BLOCK __attribute__((weak, aligned(16)))

struct fortran_single_constants mpipriv1_ COMMON_BLOCK;
struct fortran_array_constants mpipriv2_ COMMON_BLOCK;
struct fortran_string_constants mpiprivc_ COMMON_BLOCK;
MPI_Fint mpifcmb5_ COMMON_BLOCK, mpifcmb9_ COMMON_BLOCK, mpifcmba_ COMMON_BLOCK;

/* Not in MPI_INIT, because the C part of a program may be the one that starts MPI. */
__attribute__((constructor)) static void tell_c_the_addresses(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses_ignore;
    MPI_F08_STATUS_IGNORE = (MPI_F08_status *)&mpipriv1_.status_ignore;
    MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)&mpipriv2_.statuses_ignore;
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
