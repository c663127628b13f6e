/* Schedules as requests, which progress runs bit by bit, under the lock of their endpoint.
 *
 * Progress never looks at one that cannot go on. One that waits for a transfer is called back when
 * that is done. Exchanges wait in two queues of their arena, in the order of their turns: one until
 * they have posted all their pieces, and the other until they are over. Only the first of each
 * queue can go on, and one hook for the arena looks at those two. */
#include "mpi/request/request.h"
#include "mpi/coll/coll.h"
#include "mpi/coll/explain.h"
#include "mpi/coll/schedule.h"
#include "util/list.h"

static void after_transfer(MPID_Request *request);
static bool poll_arena(MPID_Hook *hook);

static void join_queues(Schedule *schedule)
{
    schedule->first_queued = schedule->exchanges;
    for (Exchange_step *step = schedule->exchanges; step; step = step->next_exchange) {
        Arena *arena = step->turn.arena;
        if (list_is_empty(&arena->unfinished)) {
            arena->hook.run = poll_arena;
            MPID_Hook_add_parallel(&arena->hook, arena->comm);
        }
        step->schedule = schedule;
        list_append(&arena->unfinished, &step->unfinished);
        list_append(&arena->unposted, &step->unposted);
    }
}

/* Takes the schedule's exchanges out of the queues that they have no more need of. */
static void leave_queues(Schedule *schedule)
{
    for (Exchange_step *step; (step = schedule->first_queued) && turn_is_posted(&step->turn);) {
        list_remove(&step->unposted);
        list_init(&step->unposted); /* so that it can be removed again */
        if (step->turn.stage != TURN_OVER)
            return;
        list_remove(&step->unfinished);
        if (list_is_empty(&step->turn.arena->unfinished))
            MPID_Hook_remove(&step->turn.arena->hook);
        schedule->first_queued = step->next_exchange;
    }
}

/* Advances, and has progress come back when there is more to do. */
static void drive(Schedule *schedule)
{
    schedule->awaited_exchange = NULL; /* a user's function may make progress meanwhile */
    const bool is_over = schedule_advance(schedule);
    leave_queues(schedule);
    if (is_over) {
        schedule->request->device.status.error = schedule->verdict.error;
        MPID_Request_complete(&schedule->request->device);
    } else if (schedule_awaits_transfer(schedule)) {
        MPID_Request_notify_parallel(&schedule->under_way->request, after_transfer);
    } else {
        schedule->awaited_exchange = schedule->next;
    }
}

static void after_transfer(MPID_Request *request)
{
    drive(CONTAINER_OF(request, Transfer_step, request)->schedule);
}

/* Returns whether it could. */
static bool try_to_drive(Exchange_step *step)
{
    if (step->schedule->awaited_exchange != &step->step || !turn_can_advance(&step->turn))
        return false;
    drive(step->schedule);
    return true;
}

static bool drive_first(Arena *arena)
{
    if (!list_is_empty(&arena->unposted) &&
        try_to_drive(CONTAINER_OF(arena->unposted.next, Exchange_step, unposted)))
        return true;
    return !list_is_empty(&arena->unfinished) &&
           try_to_drive(CONTAINER_OF(arena->unfinished.next, Exchange_step, unfinished));
}

static bool poll_arena(MPID_Hook *hook)
{
    bool worked = false;
    while (drive_first(CONTAINER_OF(hook, Arena, hook)))
        worked = true;
    return worked;
}

static int start_request(MPIR_Request *request)
{
    Schedule *schedule = request->state;
    MPID_Request_begin_on(&request->device, &((MPIR_Comm *)request->owner)->device);
    schedule_rewind(schedule);
    join_queues(schedule);
    drive(schedule);
    return MPI_SUCCESS;
}

static void destroy_request(MPIR_Request *request)
{
    schedule_release(request->state);
}

static void explain_request(const MPIR_Request *request)
{
    explain_schedule(request->state);
}

static const MPIR_Request_sort nonblocking = {.explain = explain_request,
                                              .destroy = destroy_request,
                                              .must_complete = true,
                                              .is_parallel = true};
static const MPIR_Request_sort persistent = {.start = start_request,
                                             .explain = explain_request,
                                             .destroy = destroy_request,
                                             .must_complete = true,
                                             .is_parallel = true};

int schedule_hand_over(Schedule *schedule, MPIR_Comm *comm, MPIR_Request **request)
{
    schedule->request =
        MPIR_Request_new(schedule->is_persistent ? &persistent : &nonblocking, comm);
    if (!schedule->request) {
        schedule_release(schedule);
        return MPIR_No_memory("a collective's request");
    }
    schedule->request->state = schedule;
    *request = schedule->request;
    if (!schedule->is_persistent)
        return start_request(schedule->request);
    schedule_prepare(schedule);
    return MPI_SUCCESS;
}

static void call_then(MPID_Request *device)
{
    MPIR_Request *request = CONTAINER_OF(device, MPIR_Request, device);
    const Schedule *schedule = request->state;
    schedule->then(schedule->argument, device->status.error);
    MPIR_Request_destroy(request);
}

void MPIR_Coll_then(MPIR_Request *request, void (*then)(void *argument, int error), void *argument)
{
    Schedule *schedule = request->state;
    schedule->then = then;
    schedule->argument = argument;
    MPID_Request_notify(&request->device, call_then);
}
