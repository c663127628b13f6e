/* A request is followed by giving it a sort of its own, so the waits and tests know nothing of it.
 */
#include "mpi/check/operation.h"

#include <stdlib.h>

#include "generated/request.h"
#include "mpi/check/agreement.h"
#include "mpi/check/gate.h"
#include "mpi/check/threads.h"
#include "mpi/check/window.h"
#include "mpi/errhan/errhan.h"
#include "util/list.h"

static MPID_Link with_requests = LIST_EMPTY_AT(with_requests);

MPIR_Check *MPIR_Check_begin(void)
{
    MPID_Lock();
    MPIR_Check *operation = check_allocate(NULL, 1, sizeof *operation);
    *operation = (MPIR_Check){.call = call_now(), .holders = 1};
    return operation;
}

void operation_let_go(MPIR_Check *operation)
{
    if (--operation->holders > 0)
        return;
    for (int i = 0; i < operation->claim_count; i++) {
        claim_drop(&operation->claims[i]);
        spans_free(&operation->claims[i].spans);
    }
    receiving_end(&operation->receiving);
    agreement_let_go(operation->agreement);
    free(operation);
}

/* ---- Buffers ---- */

Claim *operation_claim(MPIR_Check *operation, const char *name, bool writes)
{
    Claim *claim = &operation->claims[operation->claim_count++];
    *claim = (Claim){.call = operation->call, .name = name, .writes = writes};
    return claim;
}

static void seal_what_is_read(MPIR_Check *operation)
{
    for (int i = 0; i < operation->claim_count; i++)
        if (!operation->claims[i].writes)
            claim_seal(&operation->claims[i]);
}

/* A callback, such as a user's operation, works on buffers that are already claimed, so its calls
 * claim nothing. During a call, only another thread could change a buffer. */
void operation_hold(MPIR_Check *operation)
{
    if (threads_in_callback())
        return;
    for (int i = 0; i < operation->claim_count; i++)
        claim_hold(&operation->claims[i]);
    if (threads_may_run())
        seal_what_is_read(operation);
}

void operation_release_buffers(MPIR_Check *operation)
{
    for (int i = 0; i < operation->claim_count; i++)
        claim_release(&operation->claims[i]);
}

void MPIR_Check_buffer(MPIR_Check *operation, const char *name, const void *buffer, MPI_Count count,
                       MPIR_Datatype *type, bool writes)
{
    spans_add(&operation_claim(operation, name, writes)->spans, (uintptr_t)buffer, count, type);
    if (!operation->is_persistent)
        operation_hold(operation);
}

void MPIR_Check_local_buffer(MPIR_Check *operation, const char *name, const void *buffer,
                             MPI_Count count, MPIR_Datatype *type, bool writes)
{
    if (!threads_may_miss_callbacks())
        MPIR_Check_buffer(operation, name, buffer, count, type, writes);
}

/* ---- The steps of a request ---- */

static int start(MPIR_Request *request)
{
    MPIR_Check *operation = request->checked;
    operation->start = call_now();
    operation->is_tested = false;
    list_remove(&operation->link);
    list_append(&with_requests, &operation->link);
    operation_hold(operation);
    seal_what_is_read(operation);
    receiving_prepare(&operation->receiving);
    sending_prepare(&operation->sending);
    const int error =
        sending_started(&operation->sending, operation->sort.original->start(request));
    if (error) {
        operation_release_buffers(operation);
        return error;
    }
    receiving_posted(&operation->receiving, &request->device.status);
    return MPI_SUCCESS;
}

static int cancel(MPIR_Request *request)
{
    if (!request->device.done)
        sending_cancel(&request->checked->sending);
    return request->checked->sort.original->cancel(request);
}

/* The program learns that the operation is over, perhaps not for the first time. */
static void complete(MPIR_Check *operation)
{
    receiving_check(&operation->receiving);
    window_request_completed(operation);
    operation_release_buffers(operation);
}

static int query(MPIR_Request *request, MPI_Status *status)
{
    const MPIR_Request_sort *original = request->checked->sort.original;
    complete(request->checked);
    return original->query ? original->query(request, status) : request->device.status.error;
}

static int finish(MPIR_Request *request)
{
    MPIR_Check *operation = request->checked;
    complete(operation);
    return operation->sort.original->finish ? operation->sort.original->finish(request)
                                            : MPI_SUCCESS;
}

MPIR_Check *operation_detach(MPIR_Request *request)
{
    MPIR_Check *operation = request->checked;
    request->sort = operation->sort.original;
    operation->request = NULL;
    list_remove(&operation->link);
    return operation;
}

static void destroy(MPIR_Request *request)
{
    if (request->checked->is_freed)
        receiving_check_freed(&request->checked->receiving);
    operation_let_go(operation_detach(request));
    if (request->sort->destroy)
        request->sort->destroy(request);
}

/* All sends that are over at once share one request, which could not show who has forgotten it. */
static MPIR_Request *own_done_request(void)
{
    MPIR_Request *request = MPIR_Request_new(MPIR_always_done->sort, NULL);
    if (request)
        request->device = MPIR_always_done->device;
    return request ? request : MPIR_always_done;
}

static void attach(MPIR_Check *operation, MPIR_Request *request)
{
    MPIR_Request_sort *sort = &operation->sort;
    *sort = *request->sort;
    sort->original = request->sort;
    sort->start = sort->start ? start : NULL;
    sort->cancel = sort->cancel ? cancel : NULL;
    sort->query = query;
    sort->finish = finish;
    sort->destroy = destroy;
    sort->is_plain = sort->is_parallel = request->is_bare = false;
    request->sort = sort;
    request->checked = operation;
    operation->request = request;
    list_append(&with_requests, &operation->link);
    seal_what_is_read(operation);
}

int MPIR_Check_end(MPIR_Check *operation, int error, MPIR_Request **request)
{
    agreement_leave_call(operation->agreement);
    if (!error && request && *request == MPIR_always_done)
        *request = own_done_request();
    if (!error && request && *request != MPIR_always_done) {
        if (operation->agreement && is_checked(TOPIC_BUFFERING))
            *request = gate_around(operation, *request);
        attach(operation, *request);
    } else {
        if (!operation->is_in_window)
            operation_release_buffers(operation);
        operation_let_go(operation);
    }
    MPID_Unlock();
    return error;
}

/* The program may learn in other ways that the operation is over, so its buffers are not watched
 * any longer. */
int MPIR_Check_Request_free(MPIR_Check *call, MPIR_Request **request)
{
    (void)call;
    if (!(*request)->sort->original)
        return MPIR_Request_free(request);
    MPIR_Check *operation = (*request)->checked;
    if ((*request)->active && operation->sort.must_complete) {
        if (!is_checked(TOPIC_REQUESTS) || !MPIR_Errors_are_fatal((*request)->owner))
            return MPIR_Request_free(request);
        Report report;
        report_begin(&report, "a request is freed that must first be completed by a wait or test");
        report_call(&report, operation->call, ", which makes the request");
        report_end(&report, TOPIC_REQUESTS);
    }
    operation->is_freed = true;
    window_request_completed(operation);
    operation_release_buffers(operation);
    return MPIR_Request_free(request);
}

/* ---- All that have requests ---- */

const MPIR_Check *operation_before(const MPIR_Check *later)
{
    const MPID_Link *link = (later ? &later->link : &with_requests)->previous;
    return link == &with_requests ? NULL : CONTAINER_OF(link, MPIR_Check, link);
}

void operations_visit(void (*visit)(MPIR_Check *operation))
{
    LIST_FOR_EACH (link, &with_requests)
        visit(CONTAINER_OF(link, MPIR_Check, link));
}

void MPIR_Check_tested(int count, MPIR_Request *const requests[])
{
    for (int i = 0; i < count; i++)
        if (requests[i] && requests[i]->sort->original)
            requests[i]->checked->is_tested = true;
}

/* Had the send been buffered, the test would have completed it. All that is lost is the request,
 * which is listed as a leak. */
static bool has_only_missed_its_test(const MPIR_Check *operation)
{
    return operation->is_tested && operation->request->device.done && operation->sending.comm &&
           operation->sending.mode == MODE_STANDARD && !operation->receiving.comm;
}

static void check_completed(MPIR_Check *operation)
{
    if (!operation->request->active || operation->is_freed || has_only_missed_its_test(operation))
        return;
    Report report;
    if (operation->request->object.kind == MPIR_KIND_MESSAGE) {
        report_begin(&report, "a message is never received");
        report_call(&report, operation->call, ", and gives the message to no MPI_Mrecv");
    } else {
        report_begin(&report, "a request is never completed by a wait or test");
        report_call(&report, operation->call, ", which makes the request");
    }
    if (operation->start.name)
        report_call(&report, operation->start, ", which starts it");
    report_end(&report, TOPIC_REQUESTS);
}

void operations_check_completed(void)
{
    if (is_checked(TOPIC_REQUESTS))
        operations_visit(check_completed);
}
