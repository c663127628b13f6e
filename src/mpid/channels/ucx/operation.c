/* Completions of UCX's operations, queued until `poll` may tell the device of them. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

static void finish(ucx_operation *operation, ucs_status_t status)
{
    operation->has_failed = status != UCS_OK;
    if (operation->has_failed)
        ucx_link_fail(operation->link, status);
    list_append(&operation->link->worker->finished_operations, &operation->finished);
}

static void on_done(void *request, ucs_status_t status, void *user_data)
{
    ucx_operation *operation = user_data;
    ucp_request_free(request);
    operation->link->worker->urgent_operations -= operation->is_urgent;
    finish(operation, status);
}

static void on_received(void *request, ucs_status_t status, size_t length, void *user_data)
{
    (void)length;
    on_done(request, status, user_data);
}

ucp_request_param_t ucx_operation_parameters(ucx_operation *operation, bool is_receive)
{
    ucp_request_param_t parameters = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .user_data = operation,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    if (is_receive)
        parameters.cb.recv_am = on_received;
    else
        parameters.cb.send = on_done;
    ucx_region_pass_handle(operation->region, &parameters);
    return parameters;
}

void ucx_operation_track(ucx_operation *operation, ucs_status_ptr_t request)
{
    if (operation->lender)
        ucx.host->borrow(operation->lender);
    if (UCS_PTR_IS_PTR(request))
        operation->link->worker->urgent_operations += operation->is_urgent;
    else
        finish(operation, UCS_PTR_STATUS(request));
}

bool ucx_operations_end(ucx_worker *worker)
{
    MPID_Link *finished = &worker->finished_operations;
    const bool has_any = !list_is_empty(finished);
    LIST_FOR_EACH (link, finished) {
        ucx_operation *first = CONTAINER_OF(link, ucx_operation, finished);
        list_remove(link);
        /* The device must know of the fault when it gets its loan back. */
        if (UNLIKELY(first->has_failed))
            ucx_links_report_faults(worker);
        first->end(first);
        ucx_region_release(first->region);
        if (first->lender)
            ucx.host->give_back(first->lender);
        free(first);
    }
    return has_any;
}
