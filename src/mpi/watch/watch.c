#include "mpi/watch/watch.h"

#include <string.h>

#include "include/mpid.h"

MPIR_Tools MPIR_tools;
THREAD_LOCAL MPIR_Call MPIR_watched_call;
atomic_bool MPIR_calls_are_watched = true;

const void *MPIR_Setting_value(const char *variable)
{
    int index = 0;
    while (strcmp(MPID_Setting(index)->name, variable) != 0)
        index++;
    return MPID_Setting(index)->value;
}

void MPIR_Tools_read(void)
{
    const char *trace = *(const char *const *)MPIR_Setting_value("SLUICE_TRACE");
    MPIR_tools = (MPIR_Tools){.check = *(const bool *)MPIR_Setting_value("SLUICE_CHECK"),
                              .profile = *(const bool *)MPIR_Setting_value("SLUICE_PROFILE"),
                              .trace = trace[0] ? trace : NULL};
    const bool is_any_on = MPIR_tools.check || MPIR_tools.profile || MPIR_tools.trace;
    atomic_store_explicit(&MPIR_calls_are_watched, is_any_on, memory_order_relaxed);
}

OUT_OF_LINE void MPIR_Call_begin(MPIR_Call *outer, const char *name, const void *return_address)
{
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    /* A call that is not above this one on the stack was left by longjmp or by an exception. */
    *outer = MPIR_watched_call.frame > frame ? MPIR_watched_call : (MPIR_Call){0};
    MPIR_watched_call = (MPIR_Call){name, return_address, NULL, frame, true};
}

OUT_OF_LINE int MPIR_Call_end(const MPIR_Call *outer, int error)
{
    MPIR_watched_call = *outer;
    return error;
}

const MPIR_Site *MPIR_Current_site(void)
{
    MPIR_Call *call = &MPIR_watched_call;
    if (!call->name)
        return &MPIR_unknown_site;
    if (!call->site)
        call->site = MPIR_Site_find(call->name, call->return_address);
    return call->site;
}
