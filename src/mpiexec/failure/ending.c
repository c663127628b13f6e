#include "mpiexec/failure/ending.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#include "mpiexec/processes/signals.h"

enum {
    GRACE_MS = 500,            /* from SIGTERM to SIGKILL */
    SIGNALLED_GRACE_MS = 5000, /* for ranks that are handling the user's own signal */
    MESSAGE_SIZE = 2048,
};

ending_state ending;

void ending_begin(void)
{
    if (ending.has_begun)
        return;
    ending.has_begun = true;
    ending.kill_at = loop_now() + (ending.signal ? SIGNALLED_GRACE_MS : GRACE_MS);
    if (!ending.signal)
        signals_end(SIGTERM, verdict_suspects);
}

void session_fail(int status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    verdict_note(status, message);
    ending_begin();
}

void session_blame(const rank *failed, failure_kind kind, int status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    const size_t title = (size_t)snprintf(message, sizeof message, "%s ", rank_title(failed));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + title, sizeof message - title, format, arguments);
    va_end(arguments);
    verdict_blame(failed, kind, status, message);
    ending_begin();
}

bool session_is_ending(void)
{
    return ending.has_begun;
}
