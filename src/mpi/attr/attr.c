/* Setting, reading, copying and deleting attributes, and the predefined ones of communicators. */
#include "mpi/attr/attr.h"

#include <string.h>

#include "generated/attr.h"
#include "mpi/comm/comm.h"
#include "mpi/datatype/datatype.h"
#include "mpi/request/status.h"

static int check_keyval(const MPIR_Object *object, int keyval)
{
    return MPIR_Keyval_check(object->kind == MPIR_KIND_COMM       ? MPID_ATTR_COMM
                             : object->kind == MPIR_KIND_DATATYPE ? MPID_ATTR_DATATYPE
                                                                  : MPID_ATTR_WIN,
                             keyval);
}

int MPIR_Attr_store(void *object, MPID_Attr **list, int keyval, void *value)
{
    TRY(check_keyval(object, keyval));
    return MPID_Attr_set(list, object, keyval, value);
}

int MPIR_Attr_load(const void *object, const MPID_Attr *list, int keyval, void *value_address,
                   int *flag)
{
    TRY(check_keyval(object, keyval));
    void *value;
    *flag = MPID_Attr_get(list, keyval, &value);
    if (*flag)
        memcpy(value_address, &value, sizeof value);
    return MPI_SUCCESS;
}

int MPIR_Attr_remove(void *object, MPID_Attr **list, int keyval)
{
    TRY(check_keyval(object, keyval));
    return MPID_Attr_delete(list, object, keyval);
}

static int copy_all(void *object, MPID_Attr *const *list, void *duplicate, MPID_Attr **copies)
{
    const int error = MPID_Attr_copy(list, object, copies);
    if (error)
        MPID_Attr_clear(copies, duplicate);
    return error;
}

/* ---- Communicators ---- */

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
    TRY(copy_all(comm, &comm->device.attributes, duplicate, &duplicate->device.attributes));
#ifdef MPID_Dev_comm_attr_copy_hook
    MPID_Dev_comm_attr_copy_hook(&comm->device, &duplicate->device);
#endif
    return MPI_SUCCESS;
}

int MPIR_Attr_clear_comm(MPIR_Comm *comm)
{
    return MPID_Attr_clear(&comm->device.attributes, comm);
}

/* ---- Datatypes ---- */

int MPIR_Type_set_attr(MPIR_Datatype *type, int keyval, void *value)
{
    return MPIR_Attr_store(type, &type->attributes, keyval, value);
}

int MPIR_Type_get_attr(MPIR_Datatype *type, int keyval, void *value_address, int *flag)
{
    return MPIR_Attr_load(type, type->attributes, keyval, value_address, flag);
}

int MPIR_Type_delete_attr(MPIR_Datatype *type, int keyval)
{
    return MPIR_Attr_remove(type, &type->attributes, keyval);
}

int MPIR_Attr_copy_type(MPIR_Datatype *type, MPIR_Datatype *duplicate)
{
    return copy_all(type, &type->attributes, duplicate, &duplicate->attributes);
}

int MPIR_Attr_clear_type(MPIR_Datatype *type)
{
    return MPID_Attr_clear(&type->attributes, type);
}
