/* Generalized requests: operations that the program carries out itself. */
#include <stdlib.h>

#include "generated/request.h"
#include "include/mpid.h"
#include "mpi/core/error.h"
#include "mpi/request/request.h"

typedef struct callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
    bool is_abandoned;
} callbacks;

static int query(MPIR_Request *request, MPI_Status *status)
{
    const callbacks *user = request->state;
    /* Only calls on several requests may set the error field. */
    const int old_error = status->MPI_ERROR, depth = MPID_Lock_suspend();
    const int error = user->query ? user->query(user->state, status) : MPI_SUCCESS;
    MPID_Lock_resume(depth);
    status->MPI_ERROR = old_error;
    return error;
}

static int finish(MPIR_Request *request)
{
    const callbacks *user = request->state;
    const int depth = MPID_Lock_suspend();
    const int error = user->free ? user->free(user->state) : MPI_SUCCESS;
    MPID_Lock_resume(depth);
    return error;
}

static int cancel(MPIR_Request *request)
{
    const callbacks user = *(const callbacks *)request->state;
    const int is_complete = request->device.done, depth = MPID_Lock_suspend();
    const int error = user.cancel ? user.cancel(user.state, is_complete) : MPI_SUCCESS;
    MPID_Lock_resume(depth);
    return error;
}

/* The program still has a copy of the handle, for MPI_Grequest_complete. */
static void abandon(MPIR_Request *request)
{
    ((callbacks *)request->state)->is_abandoned = true;
}

static void destroy(MPIR_Request *request)
{
    free(request->state);
}

static void explain(const MPIR_Request *request)
{
    (void)request;
    MPID_Explain(MPID_NEED_PROGRAM, NULL, 0, 0);
}

static const MPIR_Request_sort generalized = {.cancel = cancel,
                                              .query = query,
                                              .finish = finish,
                                              .abandon = abandon,
                                              .destroy = destroy,
                                              .explain = explain};

int MPIR_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                        MPIR_Request **request)
{
    callbacks *user = malloc(sizeof *user);
    if (!user || !(*request = MPIR_Request_new(&generalized, NULL))) {
        free(user);
        return MPIR_No_memory("a request");
    }
    *user = (callbacks){query_fn, free_fn, cancel_fn, extra_state, false};
    (*request)->state = user;
    MPID_Request_begin(&(*request)->device);
    MPID_Outside_work(1);
    return MPI_SUCCESS;
}

int MPIR_Grequest_complete(MPIR_Request *request)
{
    if (!MPIR_Request_is_of(request, &generalized) || request->device.done)
        return MPIR_Bad_object(MPI_ERR_REQUEST, "request", -1, request,
                               "is no generalized request that is under way");
    MPID_Request_complete(&request->device);
    MPID_Outside_work(-1);
    if (!((const callbacks *)request->state)->is_abandoned)
        return MPI_SUCCESS;
    return MPIR_Request_free(&request);
}
