/* Opening and closing workers, progress and sleep: what the module exports. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

static ucs_status_t set_handlers(ucx_worker *worker)
{
    ucs_status_t status = UCS_OK;
    for (unsigned id = 0; id < UCX_ID_COUNT && status == UCS_OK; id++) {
        worker->handlers[id] = (struct ucx_handler){worker, id};
        const ucp_am_handler_param_t handler = {
            .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                          UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
            .id = id,
            .flags = UCP_AM_FLAG_WHOLE_MSG,
            .cb = ucx_receive,
            .arg = &worker->handlers[id],
        };
        status = ucp_worker_set_am_recv_handler(worker->ucp, &handler);
    }
    return status;
}

static ucs_status_t make_address(ucx_worker *worker)
{
    ucp_address_t *bytes;
    size_t length;
    const ucs_status_t status = ucp_worker_get_address(worker->ucp, &bytes, &length);
    if (status != UCS_OK)
        return status;
    worker->address = malloc(sizeof(ucx_address) + length);
    if (worker->address) {
        *worker->address = (ucx_address){sizeof(ucx_address) + length, ucx.reports_cost_rdma};
        memcpy(worker->address->ucp, bytes, length);
    }
    ucp_worker_release_address(worker->ucp, bytes);
    return worker->address ? UCS_OK : UCS_ERR_NO_MEMORY;
}

static ucs_status_t start_worker(ucx_worker *worker)
{
    const ucp_worker_params_t parameters = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                            .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    *worker = (ucx_worker){.next = ucx.workers,
                           .finished_operations = LIST_EMPTY_AT(worker->finished_operations),
                           .remotes = LIST_EMPTY_AT(worker->remotes),
                           .busy_remotes = LIST_EMPTY_AT(worker->busy_remotes),
                           .held.messages = LIST_EMPTY_AT(worker->held.messages),
                           .lease.mutex = PTHREAD_MUTEX_INITIALIZER};
    ucs_status_t status = ucp_worker_create(ucx.ucp, &parameters, &worker->ucp);
    if (status != UCS_OK)
        return status;
    status = set_handlers(worker);
    if (status == UCS_OK)
        status = ucp_worker_get_efd(worker->ucp, &worker->wakeup_descriptor);
    if (status == UCS_OK)
        status = make_address(worker);
    if (status != UCS_OK)
        ucp_worker_destroy(worker->ucp);
    return status;
}

/* The device can do without a later worker, so UCX need not print why it has failed. */
static int ucx_open(const channel_host *host, const void **address, size_t *length, void **opened)
{
    const bool is_first = !ucx.workers;
    if (is_first)
        TRY(ucx_context_start(host));
    ucx_worker *worker = aligned_alloc(UCX_ALIGNMENT, sizeof *worker);
    ucx_log_set_quiet(!is_first);
    const ucs_status_t status = worker ? start_worker(worker) : UCS_ERR_NO_MEMORY;
    ucx_log_set_quiet(false);
    if (status != UCS_OK) {
        free(worker);
        if (is_first)
            ucp_cleanup(ucx.ucp);
        return UCX_ERROR(status, "make a worker");
    }
    ucx_pins_set_bound();
    *address = worker->address;
    *length = worker->address->length;
    *opened = worker;
    ucx.workers = worker;
    return 0;
}

/* Faults come last: a peer may have taken all that we sent, answered, and only then ended. */
static bool ucx_poll(void *opened)
{
    ucx_worker *worker = opened;
    UCX_ENTER(worker);
    worker->lease.polls++;
    worker->is_polling = true;
    ucx_burst_end(worker);
    bool has_moved = ucp_worker_progress(worker->ucp) > 0;
    has_moved |= ucx_receive_held(worker);
    has_moved |= ucx_operations_end(worker);
    ucx_access_progress(worker);
    if (UNLIKELY(worker->has_new_fault)) {
        ucx_links_report_faults(worker);
        ucx_operations_end(worker);
        has_moved = true;
    }
    if (ucx.has_card)
        ucx_regions_sweep();
    worker->is_polling = false;
    return has_moved;
}

static bool ucx_arm(void *opened, int *descriptor)
{
    ucx_worker *worker = opened;
    UCX_ENTER(worker);
    *descriptor = ucx.has_silent_transport ? CHANNEL_NO_DESCRIPTOR : worker->wakeup_descriptor;
    worker->lease.is_armed =
        !worker->has_new_fault && !worker->burst.bundle && worker->held.bytes == 0 &&
        list_is_empty(&worker->finished_operations) && ucp_worker_arm(worker->ucp) == UCS_OK;
    return worker->lease.is_armed;
}

/* Waiting is left to `close`, which may use all workers: the peer may need another one first. */
static void begin_draining(ucx_worker *worker)
{
    UCX_ENTER(worker);
    worker->stage = UCX_DRAINING;
    ucx_burst_end(worker);
}

static void free_worker(ucx_worker *worker)
{
    ucx_receive_held(worker);
    ucp_worker_destroy(worker->ucp);
    ucx_operations_end(worker);
    ucx_links_free(worker);
    free(worker->address);
    free(worker);
}

/* No rank disconnects while another may still send to it, and none destroys a worker while another
 * needs its answer to disconnect. */
static void ucx_close(int (*fence)(void))
{
    UCX_FOR_EACH_WORKER (worker)
        begin_draining(worker);
    ucx_courier_stop();
    ucx_links_flush_all();
    fence();
    UCX_FOR_EACH_WORKER (worker) {
        worker->stage = UCX_CLOSING;
        ucx_remotes_detach(worker);
        ucx_links_disconnect(worker);
    }
    fence();
    for (ucx_worker *first; (first = ucx.workers); free_worker(first))
        ucx.workers = first->next;
    ucx_regions_unmap();
    ucp_cleanup(ucx.ucp);
}

static void ucx_describe(char *text, size_t size)
{
    char *transports = ucx_transports_list();
    snprintf(text, size, "UCX %s, with%s", ucp_get_version_string(), transports ? transports : "");
    free(transports);
}

static const channel_workers workers = {ucx_open, ucx_link_connect, ucx_poll, ucx_arm};

const channel sluice_channel_1 = {
    .name = "ucx",
    .pack_piece = 60 * KIB,
    .send = ucx_send,
    .close = ucx_close,
    .memory = &ucx_memory,
    .access = &ucx_access,
    .flush = ucx_link_flush,
    .describe = ucx_describe,
    .workers = &workers,
};
