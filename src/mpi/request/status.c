/* Reading and setting the fields of a status, and its Fortran forms. */
#include <string.h>

#include "generated/request.h"
#include "mpi/core/status.h"

int MPIR_Test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = MPIR_Status_is_cancelled(status);
    return MPI_SUCCESS;
}

int MPIR_Status_set_cancelled(MPI_Status *status, int flag)
{
    MPIR_Status_set_hidden(status, MPIR_Status_bytes(status), flag != 0);
    return MPI_SUCCESS;
}

int MPIR_Status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return MPI_SUCCESS;
}

int MPIR_Status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return MPI_SUCCESS;
}

int MPIR_Status_get_error(const MPI_Status *status, int *err)
{
    *err = status->MPI_ERROR;
    return MPI_SUCCESS;
}

int MPIR_Status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return MPI_SUCCESS;
}

int MPIR_Status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return MPI_SUCCESS;
}

int MPIR_Status_set_error(MPI_Status *status, int err)
{
    status->MPI_ERROR = err;
    return MPI_SUCCESS;
}

#if !MPIR_ABI_IS_STANDARD
/* Fortran's bindings set these to the addresses of their own constants. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

/* All three forms are the same integers. */
static int convert(const void *from, void *to)
{
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

int MPIR_Status_c2f(const MPI_Status *c_status, MPI_Fint f_status[])
{
    return convert(c_status, f_status);
}

int MPIR_Status_f2c(const MPI_Fint f_status[], MPI_Status *c_status)
{
    return convert(f_status, c_status);
}

int MPIR_Status_c2f08(const MPI_Status *c_status, MPI_F08_status f08_status[])
{
    return convert(c_status, f08_status);
}

int MPIR_Status_f082c(const MPI_F08_status f08_status[], MPI_Status *c_status)
{
    return convert(f08_status, c_status);
}

int MPIR_Status_f2f08(const MPI_Fint f_status[], MPI_F08_status f08_status[])
{
    return convert(f_status, f08_status);
}

int MPIR_Status_f082f(const MPI_F08_status f08_status[], MPI_Fint f_status[])
{
    return convert(f08_status, f_status);
}
#endif
