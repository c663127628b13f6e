/* Opening and closing, progress and sleep: the module's face to the device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

ucx_state ucx;

static char *own_address;
static int wakeup_descriptor;

static ucs_status_t set_handlers(void)
{
    ucs_status_t status = UCS_OK;
    for (unsigned id = 0; id <= UCX_FAREWELL_ID && status == UCS_OK; id++) {
        const ucp_am_handler_param_t handler = {
            .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                          UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
            .id = id,
            .flags = UCP_AM_FLAG_WHOLE_MSG,
            .cb = ucx_receive,
            .arg = (void *)(uintptr_t)id,
        };
        status = ucp_worker_set_am_recv_handler(ucx.worker, &handler);
    }
    return status;
}

static ucs_status_t make_address(size_t *length)
{
    ucp_address_t *address;
    const ucs_status_t status = ucp_worker_get_address(ucx.worker, &address, length);
    if (status != UCS_OK)
        return status;
    own_address = malloc(1 + *length);
    if (own_address) {
        own_address[0] = (char)ucx.watching_costs_rdma;
        memcpy(own_address + 1, address, (*length)++);
    }
    ucp_worker_release_address(ucx.worker, address);
    return own_address ? UCS_OK : UCS_ERR_NO_MEMORY;
}

static int ucx_open(const channel_host *host, const void **address, size_t *length)
{
    ucx = (ucx_state){.host = host, .finished_operations = LIST_EMPTY_AT(ucx.finished_operations)};
    TRY(ucx_context_start());
    ucs_status_t status = set_handlers();
    if (status == UCS_OK)
        status = ucp_worker_get_efd(ucx.worker, &wakeup_descriptor);
    if (status == UCS_OK)
        status = make_address(length);
    if (status != UCS_OK) {
        ucp_worker_destroy(ucx.worker);
        ucp_cleanup(ucx.context);
        return UCX_ERROR(status, "set up its worker");
    }
    ucx_pins_start();
    *address = own_address;
    return 0;
}

/* Faults come last: a peer may have taken all that we sent, answered, and only then ended. */
static bool ucx_poll(void)
{
    UCX_ENTER();
    ucx_courier_note_poll();
    ucx_burst_end();
    bool has_moved = ucp_worker_progress(ucx.worker) > 0;
    has_moved |= ucx_receive_held();
    has_moved |= ucx_operations_end();
    ucx_access_go_on();
    if (UNLIKELY(ucx.has_new_fault)) {
        ucx_links_report_faults();
        ucx_operations_end();
        has_moved = true;
    }
    if (ucx.has_card)
        ucx_regions_sweep();
    return has_moved;
}

static bool ucx_arm(int *descriptor)
{
    UCX_ENTER();
    *descriptor = ucx.has_silent_transport ? CHANNEL_NO_DESCRIPTOR : wakeup_descriptor;
    if (ucx.has_new_fault || ucx_burst_is_gathering() || ucx_receive_held_bytes() > 0 ||
        !list_is_empty(&ucx.finished_operations) || ucp_worker_arm(ucx.worker) != UCS_OK)
        return false;
    ucx_courier_stand_by();
    return true;
}

/* No rank disconnects while another may still send to it, and none takes its worker away while
 * another needs its answer to disconnect. */
static void ucx_close(int (*fence)(void))
{
    ucx_courier_stop();
    ucx.stage = UCX_ENDING;
    ucx_links_flush();
    fence();
    ucx.stage = UCX_CLOSING;
    ucx_offers_decline_all(NULL);
    ucx_keys_destroy();
    ucx_links_disconnect();
    fence();
    ucx_receive_held();
    free(own_address);
    ucp_worker_destroy(ucx.worker);
    ucx_operations_end();
    ucx_links_free();
    ucx_regions_unmap();
    ucp_cleanup(ucx.context);
}

static void ucx_describe(char *text, size_t size)
{
    char *transports = ucx_transports_list();
    snprintf(text, size, "UCX %s, with%s", ucp_get_version_string(), transports ? transports : "");
    free(transports);
}

const channel sluice_channel_1 = {
    .name = "ucx",
    .pack_piece = 60 * KIB,
    .open = ucx_open,
    .connect = ucx_link_connect,
    .send = ucx_send,
    .poll = ucx_poll,
    .arm = ucx_arm,
    .close = ucx_close,
    .memory = &ucx_memory,
    .access = &ucx_access,
    .flush = ucx_link_flush,
    .describe = ucx_describe,
};
