/* Starting UCX with the settings that the channel relies on. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "mpid/channels/ucx/ucx.h"

ucx_context ucx;

bool ucx_is_from(unsigned minor)
{
    unsigned has_major, has_minor, has_release;
    ucp_get_version(&has_major, &has_minor, &has_release);
    return has_major > 1 || has_minor >= minor;
}

/* UCX reads the settings of its memory domains only from the environment. Gives the name if the
 * user had not set it, for `unset` to take away again once UCX has read it. */
static const char *set_unless_given(const char *name, const char *value)
{
    return !getenv(name) && setenv(name, value, false) == 0 ? name : NULL;
}

static void unset(const char *name)
{
    if (name)
        unsetenv(name);
}

static ucs_status_t modify_unless_given(ucp_config_t *config, const char *variable, const char *key,
                                        const char *value)
{
    return getenv(variable) ? UCS_OK : ucp_config_modify(config, key, value);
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

/* The threshold keeps UCX from registering anything by itself. The scheme makes the receiver read,
 * where UCX would guess that registering costs more than a copy. UCX 1.13 drops the receiver's
 * handle when it reads, and asserts that it can register the buffer again; so there reading is
 * ruled out, the sender writes, and both handles are used. */
static ucs_status_t tune_for_cards(ucp_config_t *config)
{
    _Static_assert(UCX_LEAST_ZERO_COPY == 16 * KIB, "as in the text below");
    const ucs_status_t status = ucp_config_modify(config, "ZCOPY_THRESH", "16k");
    if (status != UCS_OK)
        return status;
    if (ucx_is_from(14))
        return modify_unless_given(config, "UCX_RNDV_SCHEME", "RNDV_SCHEME", "get_zcopy");
    return modify_unless_given(config, "UCX_RC_MAX_GET_ZCOPY", "RC_MAX_GET_ZCOPY", "0");
}

/* When a socket is full, UCX's copying protocols buffer the rest of a message and complete the
 * send. Its zero-copy protocol completes only when all has left, and over TCP it costs no more. */
static ucs_status_t tune_for_tcp(ucp_config_t *config)
{
    return modify_unless_given(config, "UCX_ZCOPY_THRESH", "ZCOPY_THRESH", "1");
}

/* Longer TCP segments take fewer system calls; both ends of a connection must have them. */
static ucs_status_t lengthen_segments(ucp_config_t *config)
{
    const char *key = ucx_is_from(17) ? "TCP_RX_SEG_SIZE" : "RX_SEG_SIZE";
    ucx.has_long_segments = !getenv("UCX_TCP_RX_SEG_SIZE");
    return ucx.has_long_segments ? ucp_config_modify(config, key, "192k") : UCS_OK;
}

/* To be safe from a fork, libibverbs leaves pinned pages out of the child, which then crashes on
 * them. From 5.12 on Linux copies them for the child instead. */
static bool kernel_copies_pinned_pages(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.12") >= 0;
}

/* UCX's cache of registrations is unbounded, and misses an unmapping that bypasses the C library;
 * region.c takes its place. Before 1.16 there is a second one, for cards.
 *
 * `mt_workers_shared` puts one spinlock around registrations and that cache, and guards nothing
 * else (read in 1.13 and 1.22). Without a card it has nothing to guard, yet 1.22 would take it in
 * every zero-copy send. */
static ucs_status_t init(ucp_config_t *config, bool has_card)
{
    const ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_PPN | UCP_PARAM_FIELD_MT_WORKERS_SHARED,
        .mt_workers_shared = has_card,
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
        status = ucp_init(&parameters, config, &ucx.ucp);
    unset(methods);
    unset(forks);
    return status;
}

static int make_context(bool has_card)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return UCX_ERROR(status, "read its UCX_ variables");
    status = has_card ? tune_for_cards(config) : tune_for_tcp(config);
    if (status == UCS_OK)
        status = lengthen_segments(config);
    if (status == UCS_OK && ucx.host->loopback_only)
        status = confine_to_loopback(config);
    if (status == UCS_OK)
        status = init(config, has_card);
    ucp_config_release(config);
    return status == UCS_OK ? 0 : UCX_ERROR(status, "start (see UCX_TLS and UCX_NET_DEVICES)");
}

static bool has_cuda(void)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    return ucp_context_query(ucx.ucp, &attributes) == UCS_OK &&
           (attributes.memory_types >> UCS_MEMORY_TYPE_CUDA & 1);
}

/* Only a context can tell which transports there are. Making it twice is cheap without a card. */
int ucx_context_start(const channel_host *host)
{
    ucx = (ucx_context){.host = host, .farewell.sender = host->self};
    TRY(make_context(true));
    ucx_transports_survey();
    ucx.has_cuda = ucx.has_card && has_cuda();
    if (ucx.has_cuda)
        host->accept_gpu_memory();
    if (ucx.has_card)
        return 0;
    ucp_cleanup(ucx.ucp);
    return make_context(false);
}
