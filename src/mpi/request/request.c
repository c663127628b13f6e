/* The life of a request. */
#include "mpi/request/request.h"

#include "generated/request.h"
#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/request/status.h"
#include "util/list.h"

/* Freed requests keep their place in the table of handles, ready for the next operation. While a
 * request is not the program's it counts as a part, so that no handle finds it. */
enum { MOST_KEPT = 32768 };
static MPIR_Request *kept;
static int kept_count;
static MPIR_Request *always_done;

__attribute__((always_inline)) inline MPIR_Request *MPIR_Request_new(const MPIR_Request_sort *sort,
                                                                     void *owner)
{
    MPIR_Request *request = kept;
    if (LIKELY(request)) {
        kept = request->state;
        kept_count--;
        request->object.kind = MPIR_KIND_REQUEST;
    } else if (!(request = MPIR_Object_new(MPIR_KIND_REQUEST, sizeof *request, NULL))) {
        return NULL;
    }
    request->sort = sort;
    request->active = !sort->start;
    request->is_bare = sort->is_plain && !sort->start;
    request->owner = MPIR_Retain(owner);
    request->datatype = NULL;
    request->state = NULL;
    return request;
}

int MPIR_Request_go_on(MPIR_Request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

OUT_OF_LINE static MPIR_Request *make_always_done(void)
{
    static const MPIR_Request_sort sort = {.cancel = MPIR_Request_go_on, .is_plain = true};
    always_done = MPIR_Request_new(&sort, NULL);
    if (always_done) {
        always_done->is_bare = false;
        MPID_Request_begin(&always_done->device);
        MPID_Request_complete(&always_done->device);
    }
    return always_done;
}

MPIR_Request *MPIR_Request_done(void)
{
    return LIKELY(always_done) ? always_done : make_always_done();
}

static void discard(MPIR_Request *request)
{
    request->object.kind = MPIR_KIND_REQUEST;
    MPIR_Release(request);
}

static void recycle(MPIR_Request *request)
{
    MPIR_Release(request->owner);
    request->active = request->is_bare = false;
    if (UNLIKELY(kept_count == MOST_KEPT)) {
        discard(request);
        return;
    }
    MPIR_Object_renew(&request->object);
    request->object.kind = MPIR_KIND_PART;
    request->state = kept;
    kept = request;
    kept_count++;
}

void MPIR_Request_destroy(MPIR_Request *request)
{
    if (request == always_done)
        return;
    if (request->sort->destroy)
        request->sort->destroy(request);
    MPIR_Release(request->datatype);
    recycle(request);
}

void MPIR_Request_end(void)
{
    while (kept) {
        MPIR_Request *request = kept;
        kept = request->state;
        discard(request);
    }
    kept_count = 0;
    MPIR_Release(always_done);
    always_done = NULL;
}

static void set_empty(MPI_Status *status)
{
    MPIR_Status_from_device(status, &(MPID_Status){.source = MPID_ANY_SOURCE, .tag = MPID_ANY_TAG});
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

int MPIR_Request_query(MPIR_Request *request, MPI_Status *status)
{
    if (UNLIKELY(!request || !request->active)) {
        set_empty(status);
        return MPI_SUCCESS;
    }
    int error = request->device.status.error;
    MPIR_Status_from_device(status, &request->device.status);
    if (UNLIKELY(request->sort->query)) {
        MPI_Status unused = {0};
        error = request->sort->query(request, status == MPI_STATUS_IGNORE ? &unused : status);
    }
    if (UNLIKELY(error != MPI_SUCCESS))
        MPIR_Blame(request->owner);
    return error;
}

static int finish(MPIR_Request *request)
{
    const int error = request->sort->finish ? request->sort->finish(request) : MPI_SUCCESS;
    if (UNLIKELY(error != MPI_SUCCESS))
        MPIR_Blame(request->owner);
    return error;
}

OUT_OF_LINE static int conclude_any(MPIR_Request **request, MPI_Status *status)
{
    MPIR_Request *done = *request;
    const int error = MPIR_Request_query(done, status);
    if (!done || !done->active)
        return error;
    const int last_error = finish(done);
    if (done->sort->start) {
        done->active = false;
    } else {
        MPIR_Request_destroy(done);
        *request = NULL;
    }
    return error != MPI_SUCCESS ? error : last_error;
}

int MPIR_Request_conclude(MPIR_Request **request, MPI_Status *status)
{
    MPIR_Request *done = *request;
    if (UNLIKELY(!done || done->device.status.error != MPI_SUCCESS))
        return conclude_any(request, status);
    if (LIKELY(done->is_bare)) {
        MPIR_Status_from_device(status, &done->device.status);
        recycle(done);
        *request = NULL;
    } else if (done == always_done) {
        MPIR_Status_from_device(status, &done->device.status);
        *request = NULL;
    } else if (done->active && done->sort->is_plain && done->sort->start) {
        MPIR_Status_from_device(status, &done->device.status);
        done->active = false;
    } else {
        return conclude_any(request, status);
    }
    return MPI_SUCCESS;
}

OUT_OF_LINE static int refuse(MPIR_Request *request, MPI_Count index, const char *fault)
{
    MPIR_Blame(request->owner);
    const char *name = index < 0 ? "request" : "array_of_requests";
    return MPIR_Bad_object(MPI_ERR_REQUEST, name, index, request, fault);
}

static int start(MPIR_Request *request, int index)
{
    if (UNLIKELY(!request->sort->start))
        return refuse(request, index, "is not persistent");
    if (UNLIKELY(request->active))
        return refuse(request, index, "is still active");
    const int error = request->sort->start(request);
    if (UNLIKELY(error != MPI_SUCCESS))
        MPIR_Blame(request->owner);
    request->active = error == MPI_SUCCESS;
    return error;
}

int MPIR_Start(MPIR_Request **request)
{
    return start(*request, -1);
}

int MPIR_Startall(int count, MPIR_Request *array_of_requests[])
{
    for (int i = 0; i < count; i++)
        TRY(start(array_of_requests[i], i));
    return MPI_SUCCESS;
}

int MPIR_Cancel(MPIR_Request **request)
{
    if (!(*request)->active)
        return refuse(*request, -1, "is not active");
    if (!(*request)->sort->cancel)
        return refuse(*request, -1, "is of an operation that cannot be cancelled");
    return (*request)->sort->cancel(*request);
}

/* MPI_Comm_disconnect waits for them. */
static void count_as_freed(const MPIR_Request *request, int change)
{
    if (request->owner && request->owner->kind == MPIR_KIND_COMM)
        ((MPIR_Comm *)request->owner)->freed_requests += change;
}

static void destroy_when_done(MPID_Request *device)
{
    MPIR_Request *request = CONTAINER_OF(device, MPIR_Request, device);
    count_as_freed(request, -1);
    MPIR_Request_destroy(request);
}

int MPIR_Request_free(MPIR_Request **request)
{
    MPIR_Request *freed = *request;
    int error = MPI_SUCCESS;
    if (freed->active && !freed->device.done && freed->sort->must_complete)
        return refuse(freed, -1, "is active, and must be completed before it is freed");
    *request = NULL;
    if (!freed->active || freed->device.done) {
        error = freed->active ? finish(freed) : MPI_SUCCESS;
        MPIR_Request_destroy(freed);
    } else if (freed->sort->abandon) {
        freed->sort->abandon(freed);
    } else {
        freed->object.kind = MPIR_KIND_PART;
        count_as_freed(freed, 1);
        MPID_Request_notify(&freed->device, destroy_when_done);
    }
    return error;
}
