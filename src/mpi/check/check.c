/* The start and the end of the checks. */
#include "mpi/check/check.h"

#include "mpi/check/leaks.h"
#include "mpi/check/operation.h"
#include "mpi/check/threads.h"
#include "mpi/check/window.h"
#include "mpi/core/search.h"

int MPIR_Check_start(int thread_level)
{
    static bool has_started;
    if (!has_started) {
        TRY(topics_read());
        signatures_start();
        has_started = true;
    }
    threads_start(thread_level);
    return MPI_SUCCESS;
}

static bool is_open(const void *session, const void *unused)
{
    (void)unused;
    return ((const MPIR_Object *)session)->owned > 0;
}

/* While one is open, any request or object may be its own. */
static bool has_session(void)
{
    return MPIR_Object_search(MPIR_KIND_SESSION, is_open, NULL);
}

void MPIR_Check_finalizing(void)
{
    threads_begin_end();
    if (!has_session()) {
        operations_check_completed();
        windows_check_closed();
    }
    messages_begin_end();
}

void MPIR_Check_finalized(MPIR_Comm *all)
{
    messages_end();
    if (all) {
        windows_check_races(all);
        leaks_print(all, !has_session());
    }
    threads_end();
}

void MPIR_Check_sessions_end(void)
{
    operations_check_completed();
    windows_check_closed();
    leaks_print(NULL, true);
}
