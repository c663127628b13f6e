/* Keeping UCX from printing about what is no fault. */
#include <errno.h>
#include <string.h>
#include <ucs/debug/log_def.h>

#include "mpid/channels/ucx/ucx.h"

static _Thread_local bool is_quiet;
static bool fork_is_safe;

static ucs_log_func_rc_t filter(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *message, va_list arguments)
{
    (void)file, (void)line, (void)component, (void)message, (void)arguments;
    const bool is_complaint = level == UCS_LOG_LEVEL_ERROR || level == UCS_LOG_LEVEL_WARN;
    /* The peer may have ended well. An operation that needs it reports the loss. */
    const bool is_refusal = errno == ECONNREFUSED && strcmp(function, "ucs_socket_connect") == 0;
    const bool is_needless =
        is_quiet || is_refusal || (fork_is_safe && strcmp(function, "uct_ib_fork_warn") == 0);
    return is_complaint && is_needless ? UCS_LOG_FUNC_RC_STOP : UCS_LOG_FUNC_RC_CONTINUE;
}

void ucx_log_start(bool is_fork_safe)
{
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    fork_is_safe = is_fork_safe;
    ucs_log_push_handler(filter);
}

void ucx_log_set_quiet(bool quiet)
{
    is_quiet = quiet;
}
