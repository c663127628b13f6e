/* The life of a request. */
#include "mpi/request/request.h"

#include "generated/request.h"
#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/core/status.h"
#include "util/list.h"

/* Freed requests keep their place in the table of handles, ready for the next operation. While a
 * request is not the program's it counts as a part, so that no handle finds it. Each endpoint's
 * lock guards one cache, and processors fetch lines in pairs. */
enum { MOST_KEPT = 32768 };
typedef struct request_cache {
    _Alignas(128) MPIR_Request *first;
    int count;
} request_cache;
static request_cache caches[MPID_MOST_ENDPOINTS];

MPIR_Request *MPIR_always_done;
void (*MPIR_Request_observer)(const MPIR_Request *request);

__attribute__((always_inline)) inline MPIR_Request *MPIR_Request_new(const MPIR_Request_sort *sort,
                                                                     void *owner)
{
    request_cache *cache = &caches[MPIR_Own_endpoint()];
    MPIR_Request *request = cache->first;
    if (LIKELY(request)) {
        cache->first = request->state;
        cache->count--;
        request->object.kind = MPIR_KIND_REQUEST;
    } else if (!(request = MPIR_Object_new(MPIR_KIND_REQUEST, sizeof *request, NULL))) {
        return NULL;
    }
    request->sort = sort;
    request->active = !sort->start;
    request->is_bare = sort->is_plain && !sort->start;
    request->owner = MPIR_Retain_guarded(owner);
    request->datatype = NULL;
    request->state = NULL;
    /* MPI_Start needs the endpoint before the device has seen the request. */
    if (sort->start)
        request->device.endpoint = (uint8_t)((MPIR_Comm *)owner)->device.endpoint;
    return request;
}

int MPIR_Request_go_on(MPIR_Request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

int MPIR_Request_prepare(void)
{
    static const MPIR_Request_sort sort = {.cancel = MPIR_Request_go_on, .is_plain = true};
    if (!MPIR_always_done && !(MPIR_always_done = MPIR_Request_new(&sort, NULL)))
        return MPIR_No_memory("a request");
    MPIR_always_done->is_bare = false;
    MPIR_always_done->device =
        (MPID_Request){.status = {.source = MPID_ANY_SOURCE, .tag = MPID_ANY_TAG}, .done = true};
    return MPI_SUCCESS;
}

OUT_OF_LINE static void discard(MPIR_Request *request)
{
    request->object.kind = MPIR_KIND_REQUEST;
    MPIR_Release(request);
}

static void recycle(MPIR_Request *request)
{
    MPIR_Release_guarded(request->owner);
    request_cache *cache = &caches[MPIR_Own_endpoint()];
    request->active = request->is_bare = false;
    if (UNLIKELY(cache->count == MOST_KEPT)) {
        discard(request);
        return;
    }
    MPIR_Object_renew(&request->object);
    request->object.kind = MPIR_KIND_PART;
    request->state = cache->first;
    cache->first = request;
    cache->count++;
}

void MPIR_Request_destroy(MPIR_Request *request)
{
    if (request == MPIR_always_done)
        return;
    if (request->sort->destroy)
        request->sort->destroy(request);
    MPIR_Release(request->datatype);
    recycle(request);
}

void MPIR_Request_end(void)
{
    for (request_cache *cache = caches; cache < caches + COUNT_OF(caches); cache++)
        for (; cache->count > 0; cache->count--) {
            MPIR_Request *request = cache->first;
            cache->first = request->state;
            discard(request);
        }
    MPIR_Release(MPIR_always_done);
    MPIR_always_done = NULL;
}

int MPIR_Requests_lock_of(int count, MPIR_Request *const requests[])
{
    int lock = MPIR_NO_LOCK;
    for (int i = 0; i < count && lock != MPIR_WHOLE_LOCK; i++)
        lock = MPIR_Lock_for_both(lock, MPIR_Request_lock_of(requests[i]));
    return lock;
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
    if (MPIR_Request_observer)
        MPIR_Request_observer(done);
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
    } else if (done == MPIR_always_done) {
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
        if (freed->is_bare && freed->sort->is_parallel)
            MPID_Request_notify_parallel(&freed->device, destroy_when_done);
        else
            MPID_Request_notify(&freed->device, destroy_when_done);
    }
    return error;
}
