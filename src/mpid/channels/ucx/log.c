/* Keeping UCX from printing about what is no fault. */
#include <errno.h>
#include <string.h>
#include <ucs/debug/log_def.h>

#include "mpid/channels/ucx/ucx.h"

static _Thread_local bool is_quiet;
static bool fork_is_safe;

/* The peer may have ended well, and an operation that needs it reports the loss. If it ended while
 * we connected, UCX goes on to advise raising the system's limits. */
static bool is_about_refusal(const char *function)
{
    static _Thread_local bool was_refused;
    const bool is_advice = was_refused && strcmp(function, "uct_tcp_ep_handle_io_err") == 0;
    was_refused = errno == ECONNREFUSED && strcmp(function, "ucs_socket_connect") == 0;
    return was_refused || is_advice;
}

static ucs_log_func_rc_t filter(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *message, va_list arguments)
{
    (void)file, (void)line, (void)component, (void)message, (void)arguments;
    const bool is_complaint = level == UCS_LOG_LEVEL_ERROR || level == UCS_LOG_LEVEL_WARN;
    const bool is_needless = is_quiet || (is_complaint && is_about_refusal(function)) ||
                             (fork_is_safe && strcmp(function, "uct_ib_fork_warn") == 0);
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
