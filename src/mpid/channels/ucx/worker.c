/* Starting and ending UCX, progress and sleep: the module's face to the device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpid/channels/ucx/ucx.h"

ucx_state ucx;

static ucp_address_t *own_address;
static int wakeup_descriptor;

static bool has_only_tcp(void)
{
    return access("/dev/infiniband", F_OK) != 0;
}

/* When a socket is full, UCX's copying protocols keep the rest of a message and call it sent, so
 * that it arrives only once the sender is back in the library. Its zero-copy protocol tells the
 * truth, and over TCP it costs no more. */
static ucs_status_t tune_for_tcp(ucp_config_t *config)
{
    return getenv("UCX_ZCOPY_THRESH") ? UCS_OK : ucp_config_modify(config, "ZCOPY_THRESH", "1");
}

/* UCX's TCP listens on every interface that it may use, and trusts whoever reaches it. If UCX_TLS
 * rules TCP out, the user has asked for other devices, and nothing listens. */
static ucs_status_t confine_to_loopback(ucp_config_t *config)
{
    const char *names = getenv("UCX_TLS");
    const bool may_use_tcp =
        !names ||
        (names[0] == '^' ? !strstr(names, "tcp") : strstr(names, "tcp") || strstr(names, "all"));
    return may_use_tcp ? ucp_config_modify(config, "NET_DEVICES", "lo") : UCS_OK;
}

static int start_context(void)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return UCX_ERROR(status, "read its UCX_ variables");
    const ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
    };
    if (ucx.is_tcp_only)
        status = tune_for_tcp(config);
    if (status == UCS_OK && ucx.host->loopback_only)
        status = confine_to_loopback(config);
    if (status == UCS_OK)
        status = ucp_init(&parameters, config, &ucx.context);
    ucp_config_release(config);
    return status == UCS_OK ? 0 : UCX_ERROR(status, "start (see UCX_TLS and UCX_NET_DEVICES)");
}

/* Names like " tcp/eth0", for the caller to free; or NULL. UCX lists them only in a report. */
static char *list_transports(void)
{
    char *report = NULL;
    size_t report_size, length = 0;
    FILE *stream = open_memstream(&report, &report_size);
    if (!stream)
        return NULL;
    ucp_context_print_info(ucx.context, stream);
    fclose(stream);
    for (char *rest = report; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *name = strstr(line, " resource ") ? strrchr(line, ' ') : "";
        const size_t name_length = strlen(name);
        memmove(report + length, name, name_length);
        length += name_length;
    }
    if (report)
        report[length] = '\0';
    return report;
}

/* Longer segments take fewer system calls. Both ends of a connection must have them, so every
 * process that can use TCP does; in any other, UCX would warn of an unused variable. */
static ucs_status_t create_worker(const ucp_worker_params_t *parameters)
{
    static const char variable[] = "UCX_TCP_RX_SEG_SIZE";
    char *transports = getenv(variable) ? NULL : list_transports();
    ucx.has_long_segments =
        transports && strstr(transports, " tcp/") && setenv(variable, "192k", false) == 0;
    free(transports);
    const ucs_status_t status = ucp_worker_create(ucx.context, parameters, &ucx.worker);
    if (ucx.has_long_segments)
        unsetenv(variable);
    return status;
}

static int start_worker(size_t *address_length)
{
    const ucp_worker_params_t parameters = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    ucs_status_t status = create_worker(&parameters);
    if (status != UCS_OK)
        return UCX_ERROR(status, "make a worker");

    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = UCX_MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = ucx_receive,
    };
    status = ucp_worker_set_am_recv_handler(ucx.worker, &handler);
    if (status == UCS_OK)
        status = ucp_worker_get_efd(ucx.worker, &wakeup_descriptor);
    if (status == UCS_OK)
        status = ucp_worker_get_address(ucx.worker, &own_address, address_length);
    if (status == UCS_OK)
        return 0;
    ucp_worker_destroy(ucx.worker);
    return UCX_ERROR(status, "set up its worker");
}

static int ucx_open(const channel_host *host, const void **address, size_t *length)
{
    ucx = (ucx_state){.host = host, .is_tcp_only = has_only_tcp()};
    TRY(start_context());
    const int error = start_worker(length);
    if (error) {
        ucp_cleanup(ucx.context);
        return error;
    }
    *address = own_address;
    return 0;
}

static bool ucx_poll(void)
{
    ucx_burst_end();
    const bool has_moved = ucp_worker_progress(ucx.worker) > 0 || ucx.has_new_fault;
    ucx_links_report_faults();
    return ucx_burst_give_back() || has_moved;
}

static bool ucx_arm(int *descriptor)
{
    *descriptor = wakeup_descriptor;
    return !ucx.has_new_fault && !ucx_burst_is_pending() && ucp_worker_arm(ucx.worker) == UCS_OK;
}

/* No rank disconnects while another may still send to it, and none takes its worker away while
 * another needs its answer to disconnect. */
static void ucx_close(int (*fence)(void))
{
    ucx_links_flush();
    ucx.stage = UCX_ENDING;
    fence();
    ucx.stage = UCX_CLOSING;
    ucx_keys_destroy();
    ucx_links_disconnect();
    fence();
    ucp_worker_release_address(ucx.worker, own_address);
    ucp_worker_destroy(ucx.worker);
    ucx_burst_give_back();
    ucx_links_free();
    ucx_regions_unmap();
    ucp_cleanup(ucx.context);
}

static void ucx_describe(char *text, size_t size)
{
    char *transports = list_transports();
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
