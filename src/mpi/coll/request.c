/* Schedules as requests, which progress runs bit by bit.
 *
 * Progress never looks at one that cannot go on. One that waits for a transfer is called back when
 * that is done. Those with turns in an arena queue there, and one hook looks at the first. */
#include <stdlib.h>

#include "mpi/coll/coll.h"
#include "mpi/coll/explain.h"
#include "mpi/coll/schedule.h"
#include "mpi/request/request.h"
#include "util/list.h"

static void after_transfer(MPID_Request *request);
static bool poll_arena(MPID_Hook *hook);

static void join_queue(Schedule *schedule)
{
    Arena *arena = schedule->arena;
    if (list_is_empty(&arena->queue)) {
        arena->hook.run = poll_arena;
        MPID_Hook_add(&arena->hook);
    }
    list_append(&arena->queue, &schedule->queue);
    schedule->end_turn = schedule->turn + schedule->exchanges;
}

static void leave_queue(Schedule *schedule)
{
    schedule->is_queued = false;
    list_remove(&schedule->queue);
    if (list_is_empty(&schedule->arena->queue))
        MPID_Hook_remove(&schedule->arena->hook);
}

/* Advances, and has progress come back when there is more to do. */
static void drive(Schedule *schedule)
{
    schedule->awaits_arena = false; /* a user's function may make progress meanwhile */
    const bool is_over = schedule_advance(schedule);
    if (schedule->is_queued && schedule->turn == schedule->end_turn)
        leave_queue(schedule);
    if (is_over) {
        schedule->request->device.status.error = schedule->verdict.error;
        MPID_Request_complete(&schedule->request->device);
    } else if (schedule_awaits_transfer(schedule)) {
        MPID_Request_notify(&schedule->under_way->request, after_transfer);
    } else {
        schedule->awaits_arena = true;
    }
}

static void after_transfer(MPID_Request *request)
{
    drive(CONTAINER_OF(request, Transfer_step, request)->schedule);
}

static bool poll_arena(MPID_Hook *hook)
{
    Arena *arena = CONTAINER_OF(hook, Arena, hook);
    bool worked = false;
    for (; !list_is_empty(&arena->queue); worked = true) {
        Schedule *first = CONTAINER_OF(arena->queue.next, Schedule, queue);
        if (!first->awaits_arena || !exchange_can_advance(arena, first->turn))
            break;
        drive(first);
    }
    return worked;
}

static int start_request(MPIR_Request *request)
{
    Schedule *schedule = request->state;
    MPID_Request_begin(&request->device);
    schedule_rewind(schedule);
    schedule->is_queued = schedule->exchanges > 0;
    if (schedule->is_queued)
        join_queue(schedule);
    drive(schedule);
    return MPI_SUCCESS;
}

static void destroy_request(MPIR_Request *request)
{
    schedule_release(request->state);
    free(request->state);
}

static void explain_request(const MPIR_Request *request)
{
    explain_schedule(request->state);
}

static const MPIR_Request_sort nonblocking = {
    .explain = explain_request, .destroy = destroy_request, .must_complete = true};
static const MPIR_Request_sort persistent = {.start = start_request,
                                             .explain = explain_request,
                                             .destroy = destroy_request,
                                             .must_complete = true};

int schedule_hand_over(Schedule *schedule, MPIR_Comm *comm, MPIR_Request **request)
{
    Schedule *moved = malloc(sizeof *moved);
    MPIR_Request *made =
        moved ? MPIR_Request_new(schedule->is_persistent ? &persistent : &nonblocking, comm) : NULL;
    if (!made) {
        free(moved);
        schedule_release(schedule);
        return MPIR_No_memory("a collective's request");
    }
    *moved = *schedule;
    moved->request = made;
    made->state = moved;
    *request = made;
    return moved->is_persistent ? MPI_SUCCESS : start_request(made);
}

static void go_on(MPID_Request *device)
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
    MPID_Request_notify(&request->device, go_on);
}
