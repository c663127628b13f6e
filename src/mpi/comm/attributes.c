/* The attributes of communicators, the predefined ones among them. */
#include <string.h>

#include "generated/attr.h"
#include "mpi/attr/attr.h"
#include "mpi/comm/comm.h"
#include "mpi/core/status.h"

/* The attributes that are ranks, in the ABI's terms. */
static int host, io;

void MPIR_Attr_start(void)
{
    host = MPIR_Rank_from_device(MPIR_Process.attrs.host);
    io = MPIR_Rank_from_device(MPIR_Process.attrs.io);
}

/* Where the value of a predefined attribute is, or NULL for any other keyval. */
static const int *predefined_value(int keyval)
{
    const MPIR_Predefined_attrs *attrs = &MPIR_Process.attrs;
    switch (keyval) {
    case MPI_APPNUM:
        return &attrs->appnum;
    case MPI_HOST:
        return &host;
    case MPI_IO:
        return &io;
    case MPI_LASTUSEDCODE:
        return &attrs->lastusedcode;
    case MPI_TAG_UB:
        return &attrs->tag_ub;
    case MPI_UNIVERSE_SIZE:
        return &attrs->universe_size;
    case MPI_WTIME_IS_GLOBAL:
        return &attrs->wtime_is_global;
    default:
        return NULL;
    }
}

int MPIR_Comm_get_attr(MPIR_Comm *comm, int keyval, void *value_address, int *flag)
{
    const int *value = predefined_value(keyval);
    if (!value)
        return MPIR_Attr_load(comm, comm->device.attributes, keyval, value_address, flag);
    *flag = *value != MPIR_ATTR_UNSET;
    if (*flag)
        memcpy(value_address, &value, sizeof value);
    return MPI_SUCCESS;
}

int MPIR_Comm_set_attr(MPIR_Comm *comm, int keyval, void *value)
{
    TRY(MPIR_Keyval_check(MPID_ATTR_COMM, keyval));
#ifdef MPID_Dev_comm_attr_set_hook
    TRY(MPID_Dev_comm_attr_set_hook(&comm->device, keyval, value));
#endif
    return MPID_Attr_set(&comm->device.attributes, comm, keyval, value);
}

int MPIR_Comm_delete_attr(MPIR_Comm *comm, int keyval)
{
    TRY(MPIR_Attr_remove(comm, &comm->device.attributes, keyval));
#ifdef MPID_Dev_comm_attr_delete_hook
    MPID_Dev_comm_attr_delete_hook(&comm->device, keyval);
#endif
    return MPI_SUCCESS;
}

int MPIR_Attr_copy_comm(MPIR_Comm *comm, MPIR_Comm *duplicate)
{
    TRY(MPIR_Attr_copy(comm, &comm->device.attributes, duplicate, &duplicate->device.attributes));
#ifdef MPID_Dev_comm_attr_copy_hook
    MPID_Dev_comm_attr_copy_hook(&comm->device, &duplicate->device);
#endif
    return MPI_SUCCESS;
}

int MPIR_Attr_clear_comm(MPIR_Comm *comm)
{
    return MPID_Attr_clear(&comm->device.attributes, comm);
}
