/* The thread that moves operations on while the program computes. It is one more waiter, whose
 * wait ends with the device, and it sleeps whenever there is nothing to do. */
#include <string.h>

#include "config.h"
#include "mpid/wait/progress.h"
#include "util/limit.h"
#include "util/thread.h"

static pthread_t thread;
static bool is_running, must_stop;
static THREAD_LOCAL bool is_this_thread;

static bool is_stopped(void *unused)
{
    (void)unused;
    return must_stop;
}

static void *run(void *unused)
{
    const MPID_Comm background = {.qos = MPID_QOS_BACKGROUND};
    is_this_thread = true;
    MPID_Lock_always();
    MPID_Wait_until(is_stopped, unused, &background);
    MPID_Unlock_always();
    return NULL;
}

int progress_thread_start(void)
{
    if (!SLUICE_THREADS)
        return MPID_Error(MPID_ERR_UNSUPPORTED_OPERATION,
                          "SLUICE_PROGRESS_THREAD is set, but "
                          "Sluice was configured with --disable-threads");
    MPID_Threads_enable();
    must_stop = false;
    const int error = thread_start(&thread, run);
    is_running = error == 0;
    if (is_running)
        return MPID_SUCCESS;
    char limit[LIMIT_TEXT_SIZE] = "";
    limit_name(error, limit, sizeof limit);
    return MPID_Error(MPID_ERR_OTHER, "cannot start the progress thread: %s%s", strerror(error),
                      limit);
}

void progress_thread_stop(void)
{
    if (!is_running)
        return;
    must_stop = true;
    is_running = false;
    const int depth = MPID_Lock_suspend();
    pthread_join(thread, NULL);
    MPID_Lock_resume(depth);
}

bool progress_thread_is_caller(void)
{
    return is_this_thread;
}
