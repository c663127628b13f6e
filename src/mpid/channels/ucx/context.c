/* Starting UCX with the settings that the channel relies on. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "mpid/channels/ucx/ucx.h"

bool ucx_is_from(unsigned minor)
{
    unsigned has_major, has_minor, has_release;
    ucp_get_version(&has_major, &has_minor, &has_release);
    return has_major > 1 || has_minor >= minor;
}

/* Some of UCX's settings can be made only by a variable. Gives its name if the user had not set it,
 * for `unset` to take away again once UCX has read it. */
static const char *set_unless_given(const char *name, const char *value)
{
    return !getenv(name) && setenv(name, value, false) == 0 ? name : NULL;
}

static void unset(const char *name)
{
    if (name)
        unsetenv(name);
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

/* The threshold keeps UCX from registering anything by itself, and the scheme from copying for fear
 * that registering is dear. */
static ucs_status_t tune_for_cards(ucp_config_t *config)
{
    _Static_assert(UCX_LEAST_ZERO_COPY == 16 * KIB, "as in the text below");
    const ucs_status_t status = ucp_config_modify(config, "ZCOPY_THRESH", "16k");
    if (status != UCS_OK || getenv("UCX_RNDV_SCHEME") || !ucx_is_from(14))
        return status;
    return ucp_config_modify(config, "RNDV_SCHEME", "get_zcopy");
}

/* When a socket is full, UCX's copying protocols keep the rest of a message and call it sent. Its
 * zero-copy protocol tells the truth, and over TCP it costs no more. */
static ucs_status_t tune_for_tcp(ucp_config_t *config)
{
    return getenv("UCX_ZCOPY_THRESH") ? UCS_OK : ucp_config_modify(config, "ZCOPY_THRESH", "1");
}

/* To be safe from a fork, libibverbs leaves pinned pages out of the child, which then crashes on
 * them. From 5.12 on Linux copies them for the child instead. */
static bool kernel_copies_pinned_pages(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.12") >= 0;
}

/* UCX's cache of registrations is unbounded, and misses an unmapping that bypasses the C library;
 * region.c takes its place. Before 1.16 there is a second one, for cards. */
static ucs_status_t init(ucp_config_t *config)
{
    const ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = size_max((size_t)ucx.host->job_size, 1),
        .estimated_num_ppn = size_max((size_t)ucx.host->node_size, 1),
    };
    const char *methods = ucx_is_from(16) ? NULL : set_unless_given("UCX_IB_REG_METHODS", "direct");
    const char *forks =
        kernel_copies_pinned_pages() ? set_unless_given("UCX_IB_FORK_INIT", "n") : NULL;
    ucx_log_start(forks != NULL);
    ucs_status_t status = ucp_config_modify(config, "RCACHE_ENABLE", "n");
    if (status == UCS_OK)
        status = ucp_init(&parameters, config, &ucx.context);
    unset(methods);
    unset(forks);
    return status;
}

static int make_context(ucs_status_t (*tune)(ucp_config_t *))
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return UCX_ERROR(status, "read its UCX_ variables");
    status = tune(config);
    if (status == UCS_OK && ucx.host->loopback_only)
        status = confine_to_loopback(config);
    if (status == UCS_OK)
        status = init(config);
    ucp_config_release(config);
    return status == UCS_OK ? 0 : UCX_ERROR(status, "start (see UCX_TLS and UCX_NET_DEVICES)");
}

/* A variable is set only where its transport exists, or UCX would warn that it is unused.
 *
 * Longer TCP segments take fewer system calls; both ends of a connection must have them. And when
 * UCX 1.13 reads a rendezvous, it drops the receiver's handle and registers the buffer again, with
 * an assertion that this works. If reading is ruled out, the sender writes, and both are used. */
static ucs_status_t make_worker(bool has_tcp)
{
    const ucp_worker_params_t parameters = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    const char *segments = has_tcp ? set_unless_given("UCX_TCP_RX_SEG_SIZE", "192k") : NULL;
    const char *reading =
        ucx.has_rdma && !ucx_is_from(14) ? set_unless_given("UCX_RC_MAX_GET_ZCOPY", "0") : NULL;
    const ucs_status_t status = ucp_worker_create(ucx.context, &parameters, &ucx.worker);
    ucx.has_long_segments = segments != NULL;
    unset(segments);
    unset(reading);
    return status;
}

/* Only a context can tell what it may use. Making it twice is cheap where there is no card. */
int ucx_context_start(void)
{
    TRY(make_context(tune_for_cards));
    const bool has_tcp = ucx_transports_survey();
    if (!ucx.has_card) {
        ucp_cleanup(ucx.context);
        TRY(make_context(tune_for_tcp));
    }
    const ucs_status_t status = make_worker(has_tcp);
    if (status == UCS_OK)
        return 0;
    ucp_cleanup(ucx.context);
    return UCX_ERROR(status, "make a worker");
}
