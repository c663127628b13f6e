/* Dropping those of UCX's warnings and errors that tell of no fault. */
#include <errno.h>
#include <string.h>
#include <ucs/debug/log_def.h>

#include "mpid/channels/ucx/ucx.h"

static _Thread_local bool is_quiet;
static bool fork_is_safe;

/* A refused connection means that the peer has ended, perhaps normally; an operation that needs it
 * gets an error anyway. UCX follows that message with advice to raise the system's limits. */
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
    /* context.c makes settings for transports before it knows which there are. */
    const bool is_about_setting = strcmp(function, "ucp_warn_unused_uct_config") == 0;
    const bool is_needless = is_quiet || is_about_setting ||
                             (is_complaint && is_about_refusal(function)) ||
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
