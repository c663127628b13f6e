/* The layer above the device checks arguments, owns the objects, and gives MPI's calls their
 * meaning. The wildcards of minimpi.h have the device's values, so they pass straight through. */
#include "minimpi.h"

#include <mpid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                   \
    do {                            \
        const int error_ = (call);  \
        if (error_ != MPID_SUCCESS) \
            return error_;          \
    } while (0)

struct minimpi_comm {
    MPID_Comm device;
    int *peers;
};

struct minimpi_request {
    MPID_Request device; /* first, so that a callback's argument leads back here */
    bool is_active;

    /* What was registered for it; `data.bytes` is 0 if that failed. */
    MPID_Data data;
    MPI_Comm comm;
    int rank, rdwt;
};

struct minimpi_comm minimpi_world;

/* ---- Start and end ---- */

int MPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    TRY(MPID_Init());
    const int size = MPIR_Process.size;
    minimpi_world.peers = malloc((size_t)size * sizeof(int));
    if (!minimpi_world.peers)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for %d ranks", size);
    for (int rank = 0; rank < size; rank++)
        minimpi_world.peers[rank] = rank;
    MPID_Comm_init(&minimpi_world.device, MPIR_Process.world_context, MPIR_Process.rank, size,
                   minimpi_world.peers);
    return MPI_SUCCESS;
}

int MPI_Finalize(void)
{
    TRY(MPID_Attr_clear(&minimpi_world.device.attributes, &minimpi_world));
    TRY(MPID_Finalize()); /* which sees freed requests to their end */
    MPID_Comm_destroy(&minimpi_world.device);
    free(minimpi_world.peers);
    return MPI_SUCCESS;
}

int MPI_Abort(MPI_Comm comm, int status)
{
    (void)comm;
    MPID_Abort(status, "MPI_Abort was called");
}

int MPI_Error_string(int code, char *text, int *length)
{
    if (!MPID_Error_text(code, text, MPI_MAX_ERROR_STRING))
        snprintf(text, MPI_MAX_ERROR_STRING, "an error of class %d", MPID_Error_class(code));
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    *rank = comm->device.rank;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    *size = comm->device.remote_size;
    return MPI_SUCCESS;
}

/* ---- Messages ---- */

/* The device trusts its arguments. `rdwt` tells a send, which reads its buffer, from a receive. */
static int check(int count, int rank, int tag, MPI_Comm comm, int rdwt)
{
    const bool may_be_wild = rdwt == MPID_MEM_WRITE;
    if (count < 0)
        return MPID_Error(MPID_ERR_COUNT, "the count is %d", count);
    if (rank >= comm->device.remote_size || rank < (may_be_wild ? MPI_ANY_SOURCE : MPI_PROC_NULL))
        return MPID_Error(MPID_ERR_RANK, "there is no rank %d", rank);
    if (tag < (may_be_wild ? MPI_ANY_TAG : 0))
        return MPID_Error(MPID_ERR_ARG, "the tag is %d", tag);
    return MPI_SUCCESS;
}

static MPID_Data data_of(const void *buf, int count, MPI_Datatype type)
{
    return (MPID_Data){.base = (void *)buf, .bytes = (size_t)count * (size_t)type};
}

static void give_status(MPI_Status *status, const MPID_Status *outcome)
{
    if (status != MPI_STATUS_IGNORE)
        *status = (MPI_Status){outcome->source, outcome->tag, outcome->error};
}

int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    TRY(check(count, dest, tag, comm, MPID_MEM_READ));
    const MPID_Data data = data_of(buf, count, type);
    return MPID_Send(&data, dest, tag, &comm->device);
}

int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    TRY(check(count, source, tag, comm, MPID_MEM_WRITE));
    const MPID_Data data = data_of(buf, count, type);
    MPID_Status outcome = {0};
    const int error = MPID_Recv(&data, source, tag, &comm->device, &outcome);
    give_status(status, &outcome);
    return error;
}

/* ---- Persistent requests ---- */

static int new_request(MPID_Data data, int rank, int tag, MPI_Comm comm, int rdwt,
                       MPI_Request *request)
{
    MPI_Request made = malloc(sizeof *made);
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a request");
    *made = (struct minimpi_request){.data = data, .comm = comm, .rank = rank, .rdwt = rdwt};
    /* Registering only makes the request faster, so a failure is not the program's concern. */
    if (MPID_Memory_register_c(data.base, data.bytes, &comm->device, rank, rdwt) != MPID_SUCCESS)
        made->data.bytes = 0;
    if (rdwt == MPID_MEM_READ)
        MPID_Send_init(&data, rank, tag, &comm->device, MPID_SEND_STANDARD, &made->device);
    else
        MPID_Recv_init(&data, rank, tag, &comm->device, &made->device);
    *request = made;
    return MPI_SUCCESS;
}

static void destroy_request(MPID_Request *device_request)
{
    MPI_Request old = (MPI_Request)device_request;
    MPID_Memory_release(old->data.base, old->data.bytes, &old->comm->device, old->rank, old->rdwt);
    free(old);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    TRY(check(count, dest, tag, comm, MPID_MEM_READ));
    return new_request(data_of(buf, count, type), dest, tag, comm, MPID_MEM_READ, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    TRY(check(count, source, tag, comm, MPID_MEM_WRITE));
    return new_request(data_of(buf, count, type), source, tag, comm, MPID_MEM_WRITE, request);
}

int MPI_Start(MPI_Request *request)
{
    if ((*request)->is_active)
        return MPID_Error(MPID_ERR_ARG, "the request is active already");
    (*request)->is_active = true;
    MPID_Start(&(*request)->device);
    return MPI_SUCCESS;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    if (*request == MPI_REQUEST_NULL || !(*request)->is_active) {
        give_status(status, &(MPID_Status){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG});
        return MPI_SUCCESS;
    }
    const int error = MPID_Wait(&(*request)->device);
    (*request)->is_active = false;
    give_status(status, &(*request)->device.status);
    return error;
}

int MPI_Request_free(MPI_Request *request)
{
    if ((*request)->is_active)
        MPID_Request_notify(&(*request)->device, destroy_request);
    else
        destroy_request(&(*request)->device);
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

/* ---- Attributes ---- */

typedef struct keyval_state {
    MPI_Comm_delete_attr_function *deleter;
    void *extra;
} keyval_state;

static int call_deleter(void *comm, int keyval, void *state, void *value)
{
    const keyval_state *user = state;
    return user->deleter ? user->deleter(comm, keyval, value, user->extra) : MPI_SUCCESS;
}

int MPI_Comm_create_keyval(void *copier, MPI_Comm_delete_attr_function *deleter, int *keyval,
                           void *extra)
{
    (void)copier;
    const keyval_state state = {deleter, extra};
    return MPID_Keyval_create(MPID_ATTR_COMM, NULL, call_deleter, &state, sizeof state, keyval);
}

int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value)
{
    TRY(MPID_Keyval_check(MPID_ATTR_COMM, keyval));
#ifdef MPID_Dev_comm_attr_set_hook
    TRY(MPID_Dev_comm_attr_set_hook(&comm->device, keyval, value));
#endif
    return MPID_Attr_set(&comm->device.attributes, comm, keyval, value);
}

int MPI_Comm_get_attr(MPI_Comm comm, int keyval, void *value, int *is_set)
{
    if (keyval == MPI_TAG_UB || keyval == MPI_WTIME_IS_GLOBAL) {
        MPIR_Predefined_attrs *attrs = &MPIR_Process.attrs;
        *(int **)value = keyval == MPI_TAG_UB ? &attrs->tag_ub : &attrs->wtime_is_global;
        *is_set = true;
        return MPI_SUCCESS;
    }
    TRY(MPID_Keyval_check(MPID_ATTR_COMM, keyval));
    *is_set = MPID_Attr_get(comm->device.attributes, keyval, value);
    return MPI_SUCCESS;
}

int MPI_Comm_delete_attr(MPI_Comm comm, int keyval)
{
    TRY(MPID_Keyval_check(MPID_ATTR_COMM, keyval));
    TRY(MPID_Attr_delete(&comm->device.attributes, comm, keyval));
#ifdef MPID_Dev_comm_attr_delete_hook
    MPID_Dev_comm_attr_delete_hook(&comm->device, keyval);
#endif
    return MPI_SUCCESS;
}
