/* Waiting for requests, testing them, and looking at them: one, any, all or some of a list. */
#include "generated/request.h"
#include "include/mpid.h"
#include "mpi/errhan/errhan.h"
#include "mpi/request/request.h"

typedef struct request_list {
    int count;
    MPIR_Request **requests;
    bool concludes; /* false for the calls that only look */
    int first_error, first_failed;
} request_list;

static request_list to_conclude(int count, MPIR_Request *requests[])
{
    return (request_list){.count = count, .requests = requests, .concludes = true};
}

static request_list to_look_at(int count, MPIR_Request *const requests[])
{
    return (request_list){.count = count, .requests = (MPIR_Request **)requests};
}

static bool is_active(const MPIR_Request *request)
{
    return request && request->active;
}

static bool is_pending(const MPIR_Request *request)
{
    return request && !request->device.done && request->active;
}

static bool is_ready(const MPIR_Request *request)
{
    return is_active(request) && request->device.done;
}

static int index_of_first(const request_list *list, bool (*is_wanted)(const MPIR_Request *))
{
    for (int i = 0; i < list->count; i++)
        if (is_wanted(list->requests[i]))
            return i;
    return MPI_UNDEFINED;
}

static bool any_is_ready(void *list)
{
    return index_of_first(list, is_ready) != MPI_UNDEFINED;
}

static int report(const request_list *list, int index, MPI_Status *status)
{
    if (list->concludes)
        return MPIR_Request_conclude(&list->requests[index], status);
    return MPIR_Request_query(list->requests[index], status);
}

/* Reports on a request in `statuses[place]`. Programs written for MPICH read its error field even
 * if the call succeeds. */
static void report_among(request_list *list, int index, MPI_Status *statuses, int place)
{
    const bool ignores = statuses == MPI_STATUSES_IGNORE;
    const int error = report(list, index, ignores ? MPI_STATUS_IGNORE : &statuses[place]);
    if (UNLIKELY(error != MPI_SUCCESS) && list->first_error == MPI_SUCCESS) {
        list->first_error = error;
        list->first_failed = index;
    }
    if (!ignores)
        statuses[place].MPI_ERROR = MPIR_ABI_IS_OPENMPI && error ? MPIR_Code_to_give(error) : error;
}

static int outcome_of(const request_list *list)
{
    if (LIKELY(list->first_error == MPI_SUCCESS))
        return MPI_SUCCESS;
    char cause[MPI_MAX_ERROR_STRING] = "see its status";
    MPID_Error_text(list->first_error, cause, sizeof cause);
    return MPIR_Error(MPI_ERR_IN_STATUS, "array_of_requests[%d] failed: %s", list->first_failed,
                      cause);
}

static int wait_for(MPIR_Request *request)
{
    if (!is_pending(request))
        return MPI_SUCCESS;
    const int error = MPID_Wait(&request->device);
    return request->device.done ? MPI_SUCCESS : error;
}

/* Keeps the loop over a list small. */
__attribute__((flatten)) OUT_OF_LINE static int wait_apart(MPIR_Request *request)
{
    return wait_for(request);
}

static void explain_all(void *argument)
{
    const request_list *list = argument;
    for (int i = 0; i < list->count; i++)
        if (is_pending(list->requests[i]))
            MPID_Explain_request(&list->requests[i]->device);
}

/* Takes a copy, so that the caller's list can stay in registers. */
static void progress_for(request_list list)
{
    MPID_Progress_for(explain_all, &list);
}

static int wait_for_any(request_list *list)
{
    const int first = index_of_first(list, is_active);
    if (first == MPI_UNDEFINED)
        return MPI_SUCCESS;
    const MPID_Request *device = &list->requests[first]->device;
    return device->done ? MPI_SUCCESS
                        : MPID_Wait_for(any_is_ready, explain_all, list, device->comm);
}

static int report_any(const request_list *list, int *index, int *flag, MPI_Status *status)
{
    *index = index_of_first(list, is_ready);
    *flag = *index != MPI_UNDEFINED || index_of_first(list, is_active) == MPI_UNDEFINED;
    if (*index != MPI_UNDEFINED)
        return report(list, *index, status);
    return *flag ? MPIR_Request_query(NULL, status) : MPI_SUCCESS;
}

static int report_all(request_list *list, MPI_Status *statuses)
{
    for (int i = 0; i < list->count; i++)
        report_among(list, i, statuses, i);
    return outcome_of(list);
}

static int report_some(request_list *list, int *outcount, int indices[], MPI_Status *statuses)
{
    *outcount = index_of_first(list, is_active) == MPI_UNDEFINED ? MPI_UNDEFINED : 0;
    for (int i = 0; i < list->count; i++)
        if (is_ready(list->requests[i])) {
            indices[*outcount] = i;
            report_among(list, i, statuses, (*outcount)++);
        }
    return outcome_of(list);
}

/* Makes progress unless all are done already, and tells whether they are now. */
static bool test_all(const request_list *list)
{
    if (index_of_first(list, is_pending) == MPI_UNDEFINED)
        return true;
    progress_for(*list);
    return index_of_first(list, is_pending) == MPI_UNDEFINED;
}

int MPIR_Wait(MPIR_Request **request, MPI_Status *status)
{
    TRY(wait_for(*request));
    return MPIR_Request_conclude(request, status);
}

int MPIR_Test(MPIR_Request **request, int *flag, MPI_Status *status)
{
    const request_list list = to_conclude(1, request);
    *flag = test_all(&list);
    return *flag ? report(&list, 0, status) : MPI_SUCCESS;
}

int MPIR_Request_get_status(MPIR_Request *request, int *flag, MPI_Status *status)
{
    const request_list list = to_look_at(1, &request);
    *flag = test_all(&list);
    return *flag ? report(&list, 0, status) : MPI_SUCCESS;
}

int MPIR_Waitany(int count, MPIR_Request *array_of_requests[], int *indx, MPI_Status *status)
{
    request_list list = to_conclude(count, array_of_requests);
    int flag;
    TRY(wait_for_any(&list));
    return report_any(&list, indx, &flag, status);
}

/* With no request active, the call may have taken no lock. */
static void progress_for_nobody(void)
{
    MPID_Lock();
    MPID_Progress();
    MPID_Unlock();
}

static int test_any(request_list list, int *index, int *flag, MPI_Status *status)
{
    if (index_of_first(&list, is_active) == MPI_UNDEFINED)
        progress_for_nobody();
    else if (!any_is_ready(&list))
        progress_for(list);
    return report_any(&list, index, flag, status);
}

int MPIR_Testany(int count, MPIR_Request *array_of_requests[], int *indx, int *flag,
                 MPI_Status *status)
{
    return test_any(to_conclude(count, array_of_requests), indx, flag, status);
}

int MPIR_Request_get_status_any(int count, MPIR_Request *const array_of_requests[], int *indx,
                                int *flag, MPI_Status *status)
{
    return test_any(to_look_at(count, array_of_requests), indx, flag, status);
}

/* Concluding each at once overlaps that work with the arrival of the others. */
static inline int wait_for_all(request_list list, MPI_Status *statuses)
{
    for (int i = 0; i < list.count; i++) {
        if (UNLIKELY(is_pending(list.requests[i])))
            TRY(wait_apart(list.requests[i]));
        report_among(&list, i, statuses, i);
    }
    return outcome_of(&list);
}

/* With threads, the calls on all of a list take no lock at their entry. They go from one request's
 * lock to the next, so that a list of several endpoints does not stop every thread. */
static void move_lock(int *held, const MPIR_Request *request)
{
    const int needed = MPIR_Request_lock_of(request);
    if (needed == *held || needed == MPIR_NO_LOCK)
        return;
    MPIR_Unlock(*held);
    MPIR_Lock(*held = needed);
}

__attribute__((flatten)) OUT_OF_LINE static int
wait_for_all_with_threads(int count, MPIR_Request *requests[], MPI_Status *statuses)
{
    request_list list = to_conclude(count, requests);
    int held = MPIR_NO_LOCK, error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        move_lock(&held, requests[i]);
        if (UNLIKELY(is_pending(requests[i])) && (error = wait_apart(requests[i])))
            break;
        report_among(&list, i, statuses, i);
    }
    MPIR_Unlock(held);
    return error ? error : outcome_of(&list);
}

int MPIR_Waitall(int count, MPIR_Request *array_of_requests[], MPI_Status *array_of_statuses)
{
    if (MPID_threads_enabled)
        return wait_for_all_with_threads(count, array_of_requests, array_of_statuses);
    const request_list list = to_conclude(count, array_of_requests);
    /* The compiler makes a shorter loop for the constant. */
    if (array_of_statuses == MPI_STATUSES_IGNORE)
        return wait_for_all(list, MPI_STATUSES_IGNORE);
    return wait_for_all(list, array_of_statuses);
}

/* Makes progress once under each lock that has a request pending. */
static int test_all_with_threads(request_list *list, int *flag, MPI_Status *statuses)
{
    bool has_polled[MPID_MOST_ENDPOINTS - MPIR_NO_LOCK] = {false};
    int held = MPIR_NO_LOCK;
    *flag = true;
    for (int i = 0; i < list->count; i++) {
        move_lock(&held, list->requests[i]);
        if (is_pending(list->requests[i]) && !has_polled[held - MPIR_NO_LOCK]) {
            has_polled[held - MPIR_NO_LOCK] = true;
            progress_for(*list);
        }
        *flag &= !is_pending(list->requests[i]);
    }
    for (int i = 0; *flag && i < list->count; i++) {
        move_lock(&held, list->requests[i]);
        report_among(list, i, statuses, i);
    }
    MPIR_Unlock(held);
    return outcome_of(list);
}

static int test_and_report_all(request_list list, int *flag, MPI_Status *statuses)
{
    if (MPID_threads_enabled)
        return test_all_with_threads(&list, flag, statuses);
    *flag = test_all(&list);
    return *flag ? report_all(&list, statuses) : MPI_SUCCESS;
}

int MPIR_Testall(int count, MPIR_Request *array_of_requests[], int *flag,
                 MPI_Status *array_of_statuses)
{
    return test_and_report_all(to_conclude(count, array_of_requests), flag, array_of_statuses);
}

int MPIR_Request_get_status_all(int count, MPIR_Request *const array_of_requests[], int *flag,
                                MPI_Status *array_of_statuses)
{
    return test_and_report_all(to_look_at(count, array_of_requests), flag, array_of_statuses);
}

int MPIR_Waitsome(int incount, MPIR_Request *array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    request_list list = to_conclude(incount, array_of_requests);
    /* A request that is always ready must not starve those that need progress. */
    if (any_is_ready(&list))
        test_all(&list);
    TRY(wait_for_any(&list));
    return report_some(&list, outcount, array_of_indices, array_of_statuses);
}

int MPIR_Testsome(int incount, MPIR_Request *array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    request_list list = to_conclude(incount, array_of_requests);
    test_all(&list);
    return report_some(&list, outcount, array_of_indices, array_of_statuses);
}

int MPIR_Request_get_status_some(int incount, MPIR_Request *const array_of_requests[],
                                 int *outcount, int array_of_indices[],
                                 MPI_Status *array_of_statuses)
{
    request_list list = to_look_at(incount, array_of_requests);
    test_all(&list);
    return report_some(&list, outcount, array_of_indices, array_of_statuses);
}
