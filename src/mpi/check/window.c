/* The life of windows and their epochs under --check. */
#include "mpi/check/window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/rma.h"
#include "mpi/check/collective.h"
#include "mpi/check/lone.h"
#include "mpi/check/note.h"
#include "mpi/check/operation.h"
#include "mpi/check/race.h"
#include "mpi/core/search.h"
#include "mpi/rma/win.h"

/* Past so many accesses to one target that are not complete, buffers are not followed. */
enum { MOST_OPERATIONS = 16384 };
/* A flush at the origin leaves the stores to be sorted again. It does so only if they are few. */
enum { FEW_STORES = 1024 };

Window *window_of(MPIR_Win *win)
{
    if (win->checked)
        return win->checked;
    Window *window = win->checked = check_allocate(NULL, 1, sizeof *window);
    *window = (Window){win, check_allocate(NULL, (size_t)win->size, sizeof(Target)), .calls = NULL};
    for (int rank = 0; rank < win->size; rank++)
        window->targets[rank] = (Target){.window = window};
    return window;
}

/* ---- Accesses that start ---- */

static int index_of_call(Window *window, Call call)
{
    for (int i = 0; i < window->call_count; i++)
        if (window->calls[i].site == call.site && window->calls[i].name == call.name)
            return i;
    const size_t count = (size_t)window->call_count + 1;
    window->calls = check_allocate(window->calls, count, sizeof(Call));
    window->callers = check_allocate(window->callers, count, sizeof(Caller));
    window->calls[count - 1] = call;
    caller_fill(memset(&window->callers[count - 1], 0, sizeof(Caller)), call);
    return window->call_count++;
}

/* A buffer in this rank's own part of the window is an access there too, until the next fence. */
static void touch_own_memory(Window *window, const Claim *claim, int caller)
{
    const MPIR_Target *self = MPIR_Win_self(window->win);
    const uintptr_t low = self->base, high = low + (uintptr_t)self->size;
    for (size_t i = 0; i < claim->spans.count; i++) {
        const Span span = claim->spans.each[i];
        if (low < high && span.low < high && low < span.high)
            touches_add(&window->targets[window->win->rank].storing,
                        (Touch){{size_max(span.low, low) - low, size_min(span.high, high) - low},
                                .caller = caller,
                                .effect = claim->writes ? EFFECT_WRITE : EFFECT_READ,
                                .is_local = true});
    }
}

static void add_touches(const MPIR_Check *operation, Window *window, int rank, const Spans *spans,
                        Touch touch, bool fetches)
{
    const MPIR_Win *win = window->win;
    const MPIR_Permit permit = win->targets[rank].permit;
    Target *target = &window->targets[rank];
    touch.caller = index_of_call(window, operation->call);
    for (size_t i = 0; i < spans->count; i++) {
        touch.span = spans->each[i];
        touches_add(fetches ? &target->fetching : &target->storing, touch);
        if ((permit == MPIR_PERMIT_SHARED || permit == MPIR_PERMIT_UNCHECKED) &&
            win->comm->checked.is_of_one_job)
            lone_add(target, touch);
    }
    if (win->epoch == MPIR_EPOCH_FENCE && win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        for (int i = 0; i < operation->claim_count; i++)
            touch_own_memory(window, &operation->claims[i], touch.caller);
}

void window_add_access(MPIR_Check *operation, MPIR_Win *win, int rank, const Spans *at_target,
                       Touch touch, bool fetches)
{
    Window *window = window_of(win);
    Target *target = &window->targets[rank];
    window->opened = operation->call;
    operation->fetched = fetches ? win : NULL;
    operation->fetched_rank = rank;
    lone_note_access();
    if (is_checked(TOPIC_ACCESSES))
        add_touches(operation, window, rank, at_target, touch, fetches);
    if (target->operation_count == MOST_OPERATIONS)
        return;
    if (target->operation_count == target->operation_capacity) {
        target->operation_capacity =
            target->operation_capacity ? 2 * target->operation_capacity : 4;
        target->operations =
            check_allocate(target->operations, target->operation_capacity, sizeof(MPIR_Check *));
    }
    target->operations[target->operation_count++] = operation;
    operation->is_in_window = true;
    operation->holders++;
}

/* ---- Accesses that complete ---- */

/* This origin's accesses that are under way together. */
static void check_own_accesses(Target *target, MPIR_Completion where)
{
    const Window *window = target->window;
    const size_t stores = target->storing.count;
    if (where == MPIR_AT_TARGET || (target->fetching.count > 0 && stores <= FEW_STORES)) {
        touches_add_all(&target->fetching, &target->storing);
        touches_check(&target->fetching, window->callers, window->win,
                      (int)(target - window->targets));
    }
    target->fetching.count = 0;
    target->storing.count = where == MPIR_AT_TARGET ? 0 : stores;
}

/* Call it before the synchronization, which may let other threads start further accesses. */
static void complete(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (rank == MPI_PROC_NULL)
        return;
    Target *target = &window_of(win)->targets[rank];
    check_own_accesses(target, where);
    for (size_t i = 0; i < target->operation_count; i++) {
        operation_release_buffers(target->operations[i]);
        target->operations[i]->is_in_window = false;
        operation_let_go(target->operations[i]);
    }
    target->operation_count = 0;
}

static void complete_all(MPIR_Win *win, MPIR_Completion where)
{
    for (int rank = 0; rank < win->size; rank++)
        complete(win, rank, where);
}

/* It is not known which touches are the request's, so all that fetch are forgotten. */
void window_request_completed(MPIR_Check *operation)
{
    if (operation->fetched && operation->fetched->checked)
        check_own_accesses(&operation->fetched->checked->targets[operation->fetched_rank],
                           MPIR_AT_ORIGIN);
    operation->fetched = NULL;
}

/* ---- Making and freeing ---- */

static Claim memory_of(const MPIR_Check *operation, const void *base, MPI_Aint size)
{
    Claim memory = {.call = operation->call, .name = "memory"};
    const MPID_Data data = MPID_Data_classify(base, 1, NULL);
    if (base && size > 0 && !MPID_Data_is_on_gpu(&data))
        spans_add(&memory.spans, (uintptr_t)base, size, MPIR_FIND(DATATYPE, MPI_BYTE));
    spans_sort(&memory.spans);
    claim_check_memory(&memory);
    return memory;
}

int MPIR_Check_Win_create(MPIR_Check *operation, void *base, MPI_Aint size, MPI_Aint disp_unit,
                          MPIR_Info *info, MPIR_Comm *comm, MPIR_Win **win)
{
    MPIR_Check_together(operation, comm, MPIR_CALL_WIN_CREATE, MPIR_NO_ROOT, false);
    Claim memory = memory_of(operation, base, size);
    const int error = MPIR_Win_create(base, size, disp_unit, info, comm, win);
    if (error)
        spans_free(&memory.spans);
    else
        window_of(*win)->memory = memory;
    return error;
}

int MPIR_Check_Win_attach(MPIR_Check *operation, MPIR_Win *win, void *base, MPI_Aint size)
{
    Claim memory = memory_of(operation, base, size);
    spans_free(&memory.spans);
    return MPIR_Win_attach(win, base, size);
}

static void free_window(Window *window, int size)
{
    for (Target *target = window->targets; target < window->targets + size; target++) {
        free(target->operations);
        free(target->fetching.each);
        free(target->storing.each);
        free(target->lone.each);
    }
    spans_free(&window->memory.spans);
    free(window->targets);
    free(window->calls);
    free(window->callers);
    free(window);
}

static bool is_idle(const MPIR_Win *win)
{
    return !win->is_posted && win->epoch <= MPIR_EPOCH_AFTER_FENCE;
}

int MPIR_Check_Win_free(MPIR_Check *operation, MPIR_Win **freed)
{
    MPIR_Win *win = *freed;
    if (!is_idle(win))
        return MPIR_Win_free(freed); /* which refuses */
    Window *window = window_of(win);
    claim_check_memory(&window->memory);
    MPIR_Check_together(operation, win->comm, MPIR_CALL_WIN_FREE, MPIR_NO_ROOT, false);
    races_check_all(window);
    complete_all(win, MPIR_AT_TARGET);
    free_window(window, win->size);
    win->checked = NULL;
    return MPIR_Win_free(freed);
}

static bool check_closed(const void *object, const void *unused)
{
    (void)unused;
    const MPIR_Win *win = object;
    if (is_idle(win) || !win->checked || !win->checked->opened.name)
        return false;
    Report report;
    report_begin(&report, "an epoch of a window is never closed");
    report_call(&report, win->checked->opened, " in that epoch");
    report_end(&report, TOPIC_REQUESTS);
}

void windows_check_closed(void)
{
    if (is_checked(TOPIC_REQUESTS))
        MPIR_Object_search(MPIR_KIND_WIN, check_closed, NULL);
}

typedef struct Next {
    const MPIR_Win *last;
    MPIR_Win *win;
} Next;

/* Contexts give the windows one order on all ranks. */
static bool find_next(const void *object, const void *argument)
{
    Next *next = (Next *)argument;
    MPIR_Win *win = (MPIR_Win *)object;
    if (win->object.owned == 0 || win->comm->group->session)
        return false;
    const uint64_t context = win->comm->device.context;
    if ((!next->last || context > next->last->comm->device.context) &&
        (!next->win || context < next->win->comm->device.context))
        next->win = win;
    return false;
}

void windows_check_races(const MPIR_Comm *all)
{
    if (!is_checked(TOPIC_ACCESSES))
        return;
    lone_note_collective(all->device.context);
    for (Next next = {0};; next = (Next){next.win, NULL}) {
        MPIR_Object_search(MPIR_KIND_WIN, find_next, &next);
        if (!next.win)
            return;
        races_check_all(window_of(next.win));
    }
}

/* ---- Active targets ---- */

static void check_nothing_precedes(const MPIR_Check *operation, const Window *window)
{
    if (window->win->epoch != MPIR_EPOCH_FENCE || !window->opened.name ||
        !is_checked(TOPIC_ACCESSES))
        return;
    Report report;
    report_begin(&report, "a fence completes an access in spite of MPI_MODE_NOPRECEDE");
    report_call(&report, window->opened, ", which needs a fence");
    report_call(&report, operation->call, " with MPI_MODE_NOPRECEDE");
    report_end(&report, TOPIC_ACCESSES);
}

int MPIR_Check_Win_fence(MPIR_Check *operation, int assertion, MPIR_Win *win)
{
    if (MPIR_Check_assertion(assertion) || (win->epoch != MPIR_EPOCH_FENCE && !is_idle(win)))
        return MPIR_Win_fence(assertion, win); /* which refuses */
    Window *window = window_of(win);
    if (assertion & MPI_MODE_NOPRECEDE)
        check_nothing_precedes(operation, window);
    claim_check_memory(&window->memory);
    Terms terms = {.call = MPIR_CALL_WIN_FENCE, .root = MPIR_NO_ROOT};
    snprintf(terms.detail, sizeof terms.detail, "%sMPI_MODE_NOPRECEDE and %sMPI_MODE_NOSUCCEED",
             assertion & MPI_MODE_NOPRECEDE ? "" : "no ",
             assertion & MPI_MODE_NOSUCCEED ? "" : "no ");
    collective_agree(operation, win->comm, MPIR_BLOCKING, &terms);
    races_check_all(window);
    complete_all(win, MPIR_AT_TARGET);
    window->opened = (Call){0};
    window->promised = assertion & MPI_MODE_NOPUT ? operation->call : (Call){0};
    return MPIR_Win_fence(assertion, win);
}

int MPIR_Check_Win_post(MPIR_Check *operation, MPIR_Group *group, int assertion, MPIR_Win *win)
{
    TRY(MPIR_Win_post(group, assertion, win));
    Window *window = window_of(win);
    window->opened = operation->call;
    window->promised = assertion & MPI_MODE_NOPUT ? operation->call : (Call){0};
    MPIR_Release(window->posted);
    window->posted = MPIR_Retain(group);
    return MPI_SUCCESS;
}

int MPIR_Check_Win_start(MPIR_Check *operation, MPIR_Group *group, int assertion, MPIR_Win *win)
{
    window_of(win)->opened = operation->call;
    return MPIR_Win_start(group, assertion, win);
}

int MPIR_Check_Win_complete(MPIR_Check *operation, MPIR_Win *win)
{
    (void)operation;
    for (int i = 0; win->epoch == MPIR_EPOCH_START && i < win->started_count; i++) {
        races_tell_target(window_of(win), win->started_ranks[i]);
        complete(win, win->started_ranks[i], MPIR_AT_TARGET);
    }
    return MPIR_Win_complete(win);
}

static int end_exposure(MPIR_Win *win, int error)
{
    Window *window = window_of(win);
    MPIR_Group *origins = window->posted;
    if (win->is_posted || !origins)
        return error;
    window->posted = NULL;
    if (!error)
        races_check_origins(window, origins);
    window->promised = (Call){0};
    MPIR_Release(origins);
    return error;
}

int MPIR_Check_Win_wait(MPIR_Check *operation, MPIR_Win *win)
{
    (void)operation;
    return end_exposure(win, MPIR_Win_wait(win));
}

int MPIR_Check_Win_test(MPIR_Check *operation, MPIR_Win *win, int *flag)
{
    (void)operation;
    return end_exposure(win, MPIR_Win_test(win, flag));
}

/* ---- Passive targets ---- */

int MPIR_Check_Win_lock(MPIR_Check *operation, int lock_type, int rank, int assertion,
                        MPIR_Win *win)
{
    window_of(win)->opened = operation->call;
    if (lock_type == MPI_LOCK_SHARED && notes_reach_all(win->comm))
        lone_note_lock();
    return MPIR_Win_lock(lock_type, rank, assertion, win);
}

int MPIR_Check_Win_lock_all(MPIR_Check *operation, int assertion, MPIR_Win *win)
{
    window_of(win)->opened = operation->call;
    if (notes_reach_all(win->comm))
        lone_note_lock();
    return MPIR_Win_lock_all(assertion, win);
}

/* Another rank may be waiting for an exclusive lock to end, and is then ordered after this one. */
int MPIR_Check_Win_unlock(MPIR_Check *operation, int rank, MPIR_Win *win)
{
    (void)operation;
    if (rank == MPI_PROC_NULL || win->targets[rank].permit != MPIR_PERMIT_EXCLUSIVE)
        lone_note_completion();
    complete(win, rank, MPIR_AT_TARGET);
    return MPIR_Win_unlock(rank, win);
}

#define FOR_ONE_TARGET(Call, where)                                       \
    int MPIR_Check_##Call(MPIR_Check *operation, int rank, MPIR_Win *win) \
    {                                                                     \
        (void)operation;                                                  \
        lone_note_completion();                                           \
        complete(win, rank, where);                                       \
        return MPIR_##Call(rank, win);                                    \
    }

#define FOR_ALL_TARGETS(Call, where)                            \
    int MPIR_Check_##Call(MPIR_Check *operation, MPIR_Win *win) \
    {                                                           \
        (void)operation;                                        \
        lone_note_completion();                                 \
        complete_all(win, where);                               \
        return MPIR_##Call(win);                                \
    }

FOR_ONE_TARGET(Win_flush, MPIR_AT_TARGET)
FOR_ONE_TARGET(Win_flush_local, MPIR_AT_ORIGIN)
FOR_ALL_TARGETS(Win_unlock_all, MPIR_AT_TARGET)
FOR_ALL_TARGETS(Win_flush_all, MPIR_AT_TARGET)
FOR_ALL_TARGETS(Win_flush_local_all, MPIR_AT_ORIGIN)
