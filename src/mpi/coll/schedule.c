/* Runs schedules: to the end, or bit by bit from progress. */
#include "mpi/coll/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "include/mpid_hang.h"
#include "mpi/coll/explain.h"
#include "mpi/comm/comm.h"
#include "mpi/request/request.h"
#include "util/list.h"

/* ---- The steps ---- */

static void start_send(Schedule *schedule, Transfer_step *send)
{
    const MPID_Data *data = verdict_withholds_data(&schedule->verdict) ? &NO_DATA : &send->data;
    if (schedule->is_persistent) {
        /* Only a prepared request uses registered memory. */
        MPID_Send_init(data, send->rank, schedule->tag, send->comm, MPID_SEND_STANDARD,
                       &send->request);
        MPID_Start(&send->request);
    } else {
        MPID_Isend(data, send->rank, schedule->tag, send->comm, MPID_SEND_STANDARD, &send->request);
    }
}

static void start_receive(Schedule *schedule, Transfer_step *receive)
{
    if (schedule->is_persistent) {
        MPID_Recv_init(&receive->data, receive->rank, schedule->tag, receive->comm,
                       &receive->request);
        MPID_Start(&receive->request);
    } else {
        MPID_Irecv(&receive->data, receive->rank, schedule->tag, receive->comm, &receive->request);
    }
}

static void start_transfer(Schedule *schedule, Transfer_step *transfer)
{
    transfer->schedule = schedule;
    transfer->earlier = schedule->under_way;
    schedule->under_way = transfer;
    if (transfer->step.kind == STEP_SEND)
        start_send(schedule, transfer);
    else
        start_receive(schedule, transfer);
}

/* Returns whether none is left under way. */
static bool finish_transfers(Schedule *schedule)
{
    for (; schedule->under_way; schedule->under_way = schedule->under_way->earlier) {
        const Transfer_step *transfer = schedule->under_way;
        const MPID_Status *status = &transfer->request.status;
        if (!transfer->request.done)
            return false;
        verdict_note(&schedule->verdict, status->error);
        if (transfer->step.kind == STEP_RECEIVE)
            verdict_check_length(&schedule->verdict, status->bytes, transfer->data.bytes);
    }
    return true;
}

static void run_copy(Schedule *schedule, const Copy_step *copy)
{
    verdict_check_length(&schedule->verdict, copy->from.bytes, copy->to.bytes);
    MPID_Copy(&copy->to, &copy->from, size_min(copy->from.bytes, copy->to.bytes));
}

static void run_transpose(char *to, Matrix from)
{
    for (size_t column = 0; column < from.columns; column++)
        for (size_t row = 0; row < from.rows; row++, to += from.cell_bytes)
            memcpy(to, from.cells + (row * from.columns + column) * from.cell_bytes,
                   from.cell_bytes);
}

static void run_combine(const Schedule *schedule, const Combine_step *step)
{
    const Reduction *r = &step->reduction;
    /* After an error the operands may never have come: spare the user's function. */
    if (schedule->verdict.error == MPI_SUCCESS)
        combine(r->op, r->type, r->count, step->left, r->in, r->out);
}

static bool run_exchange(Schedule *schedule, const Exchange_step *step)
{
    if (!exchange_advance(schedule->arena, schedule->turn, &step->exchange, &schedule->verdict))
        return false;
    schedule->turn++;
    return true;
}

/* Does what can be done of a step without waiting, and returns whether that was all of it. */
static bool run_step(Schedule *schedule, Step *step)
{
    switch (step->kind) {
    case STEP_SEND:
    case STEP_RECEIVE:
        start_transfer(schedule, (Transfer_step *)step);
        break;
    case STEP_WAIT:
        return finish_transfers(schedule);
    case STEP_COPY:
        run_copy(schedule, (Copy_step *)step);
        break;
    case STEP_TRANSPOSE:
        run_transpose(((Transpose_step *)step)->to, ((Transpose_step *)step)->from);
        break;
    case STEP_COMBINE:
        run_combine(schedule, (Combine_step *)step);
        break;
    case STEP_EXCHANGE:
        return run_exchange(schedule, (Exchange_step *)step);
    }
    return true;
}

/* ---- The list ---- */

static void rewind_steps(Schedule *schedule)
{
    schedule->next = schedule->steps;
    schedule->under_way = NULL;
    schedule->verdict.error = MPI_SUCCESS;
    if (schedule->exchanges > 0)
        schedule->turn = arena_take_turns(schedule->arena, schedule->exchanges);
}

/* Runs steps until one has to wait, and returns whether it reached the end. */
static bool advance(Schedule *schedule)
{
    for (; schedule->next; schedule->next = schedule->next->next)
        if (!run_step(schedule, schedule->next))
            return false;
    return true;
}

static bool awaits_transfer(const Schedule *schedule)
{
    return schedule->next->kind == STEP_WAIT;
}

static bool can_exchange(void *argument)
{
    const Schedule *schedule = argument;
    return exchange_can_advance(schedule->arena, schedule->turn);
}

static bool has_transferred(void *argument)
{
    const Schedule *schedule = argument;
    return schedule->under_way->request.done;
}

int schedule_run(Schedule *schedule, const MPIR_Comm *comm)
{
    rewind_steps(schedule);
    while (!advance(schedule)) {
        if (awaits_transfer(schedule))
            TRY(MPID_Wait_for(has_transferred, explain_schedule, schedule, &comm->device));
        else
            TRY(MPID_Wait_for(can_exchange, explain_schedule, schedule, &comm->device));
    }
    return schedule->verdict.error;
}

void schedule_release(Schedule *schedule)
{
    if (schedule->is_persistent)
        arena_leave(schedule->arena);
    /* A holding comes before the block that it lies in. */
    for (Holding *holding = schedule->holdings, *next; holding; holding = next) {
        next = holding->next;
        if (holding->object)
            MPIR_Release(holding->object);
        else
            free(holding);
    }
}

/* ---- Requests ---- */

static void after_transfer(MPID_Request *request);

/* Advances, and has progress come back when there is more to do. */
static void drive(Schedule *schedule)
{
    if (advance(schedule)) {
        schedule->request->device.status.error = schedule->verdict.error;
        MPID_Request_complete(&schedule->request->device);
    } else if (awaits_transfer(schedule)) {
        MPID_Request_notify(&schedule->under_way->request, after_transfer);
    } else {
        MPID_Hook_add(&schedule->hook);
    }
}

static void after_transfer(MPID_Request *request)
{
    drive(CONTAINER_OF(request, Transfer_step, request)->schedule);
}

static bool poll_exchange(MPID_Hook *hook)
{
    Schedule *schedule = CONTAINER_OF(hook, Schedule, hook);
    if (!can_exchange(schedule))
        return false;
    MPID_Hook_remove(hook);
    drive(schedule);
    return true;
}

static int start_request(MPIR_Request *request)
{
    MPID_Request_begin(&request->device);
    rewind_steps(request->state);
    drive(request->state);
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
    moved->hook.run = poll_exchange;
    made->state = moved;
    *request = made;
    return moved->is_persistent ? MPI_SUCCESS : start_request(made);
}
