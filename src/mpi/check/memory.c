/* Linux knows what is mapped, and the unwinder where the frames of the stack end. Asking either
 * takes microseconds, so good answers are remembered. One that has gone stale only hides an error.
 */
#include "mpi/check/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "mpi/watch/watch.h"
#include "util/hash.h"
#include "util/mapping.h"

/* ---- Mappings ---- */

/* From this size on, glibc's free may unmap a block. Such a buffer is always looked up anew. */
enum { LARGE = 128 * KIB };

static struct {
    Span span;
    bool is_writable;
} good_mappings[16];

/* A program may protect pages, and open them in its handler when they are touched. */
static bool program_handles_faults(void)
{
    struct sigaction action;
    Dl_info own, handler;
    if (sigaction(SIGSEGV, NULL, &action) != 0 || action.sa_handler == SIG_DFL)
        return false;
    return !dladdr(good_mappings, &own) || !dladdr(*(void **)&action.sa_handler, &handler) ||
           handler.dli_fbase != own.dli_fbase;
}

static const char *judge(const mapping *found, void *is_written)
{
    static size_t next;
    if (!found->is_readable && !found->is_writable)
        return program_handles_faults() ? NULL : "is not all mapped";
    if (*(bool *)is_written && !found->is_writable)
        return program_handles_faults() ? NULL : "is read-only";
    next = (next + 1) % COUNT_OF(good_mappings);
    good_mappings[next].span = (Span){found->start, found->end};
    good_mappings[next].is_writable = found->is_writable;
    return NULL;
}

static bool is_known_good(Span span, bool is_written)
{
    for (size_t i = 0; i < COUNT_OF(good_mappings); i++)
        if (good_mappings[i].span.low <= span.low && span.high <= good_mappings[i].span.high &&
            (good_mappings[i].is_writable || !is_written))
            return true;
    return false;
}

bool memory_is_mapped(Span span)
{
    const uintptr_t start = span.low - span.low % (uintptr_t)getpagesize();
    return msync((void *)start, span.high - start, MS_ASYNC) == 0 || errno != ENOMEM;
}

static const char *mapping_fault(Span span, bool is_written, bool trusts_cache)
{
    if (span.high < span.low)
        return "is not all mapped";
    if (trusts_cache && is_known_good(span, is_written))
        return NULL;
    const char *fault = mapping_check((void *)span.low, span.high - span.low, judge, &is_written);
    if (!fault || strcmp(fault, "not mapped") != 0)
        return fault;
    /* The list in /proc can miss a mapping while other threads change theirs. */
    return memory_is_mapped(span) ? NULL : "is not all mapped";
}

/* A datatype may leave holes that are not mapped, or lead to a GPU's memory. */
static const char *mappings_fault(const Spans *spans, bool is_written)
{
    const Span all = spans->bounds;
    if (all.low < all.high && !mapping_fault(all, is_written, all.high - all.low < LARGE))
        return NULL;
    for (const Span *span = spans->each; span < spans->each + spans->count; span++) {
        const char *fault = mapping_fault(*span, is_written, span->high - span->low < LARGE);
        const MPID_Data data = MPID_Data_classify((void *)span->low, 1, NULL);
        if (fault)
            return MPID_Data_is_on_gpu(&data) ? NULL : fault;
    }
    return NULL;
}

/* ---- The stack ---- */

/* Linux keeps other mappings this far below the main thread's stack, which may have no limit. */
enum { STACK_GAP = MIB };

/* It is loaded as glibc's backtrace loads it, so that unchecked programs start without it. */
static struct {
    __typeof__(_Unwind_Backtrace) *walk;
    __typeof__(_Unwind_GetCFA) *stack_pointer;
    __typeof__(_Unwind_GetIP) *address;
} unwinder;

static bool has_unwinder(void)
{
    static bool is_tried;
    void *library = is_tried ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW);
    is_tried = true;
    if (library) {
        *(void **)&unwinder.walk = dlsym(library, "_Unwind_Backtrace");
        *(void **)&unwinder.stack_pointer = dlsym(library, "_Unwind_GetCFA");
        *(void **)&unwinder.address = dlsym(library, "_Unwind_GetIP");
    }
    return unwinder.walk;
}

static Span own_stack(void)
{
    static _Thread_local Span stack;
    pthread_attr_t attributes;
    if (!stack.high && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        stack = (Span){(uintptr_t)low, (uintptr_t)low + size};
    }
    return stack;
}

typedef struct Walk {
    const Spans *spans;
    Span unused; /* the stack below the program's innermost frame; `high` is 0 until that is met */
    const char *fault;
} Walk;

/* No variable lies across the border between two frames. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    Walk *walk = argument;
    const uintptr_t border = unwinder.stack_pointer(frame);
    if (!walk->unused.high &&
        unwinder.address(frame) != (uintptr_t)MPIR_watched_call.return_address)
        return _URC_NO_REASON;
    if (!walk->unused.high)
        walk->unused.high = border;
    const Spans *spans = walk->spans;
    for (const Span *span = spans->each; span < spans->each + spans->count; span++) {
        if (span->low < walk->unused.high && span->high > walk->unused.low)
            walk->fault = "is on the stack, in a function that has returned";
        else if (span->low < border && border < span->high)
            walk->fault = "is on the stack, and longer than its function's variables";
    }
    return walk->fault || border >= spans->bounds.high ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static const char *stack_fault(const Spans *spans)
{
    static uint64_t good_keys[256];
    const uintptr_t here = MPIR_watched_call.frame;
    const Span stack = own_stack(), all = spans->bounds;
    Walk walk = {spans, {size_max(stack.low, here - STACK_GAP), 0}, NULL};
    /* A coroutine runs on a stack of its own, of which nothing is known. */
    if (here < stack.low || here >= stack.high || all.high <= walk.unused.low ||
        all.low >= stack.high)
        return NULL;
    const uint64_t key = hash_number(hash_number(hash_number(HASH_START, all.low), all.high), here);
    if (good_keys[key % COUNT_OF(good_keys)] != key && has_unwinder())
        unwinder.walk(visit_frame, &walk);
    if (!walk.fault)
        good_keys[key % COUNT_OF(good_keys)] = key;
    return walk.fault;
}

const char *memory_fault(const Spans *spans, bool is_written)
{
    const char *fault = stack_fault(spans);
    return fault ? fault : mappings_fault(spans, is_written);
}
