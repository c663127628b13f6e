/* Runs the steps of schedules. */
#include "mpi/coll/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "mpi/coll/explain.h"
#include "mpi/comm/comm.h"

/* ---- The steps ---- */

static void start_send(Schedule *schedule, Transfer_step *send)
{
    const int tag = (int)schedule->verdict.sent;
    send->is_notice = verdict_withholds_data(&schedule->verdict);
    const MPID_Data *data = send->is_notice ? &NO_DATA : &send->data;
    if (schedule->is_persistent) {
        /* Only a prepared request uses registered memory. */
        MPID_Send_init(data, send->rank, tag, &send->channel, MPID_SEND_STANDARD, &send->request);
        MPID_Start(&send->request);
    } else {
        MPID_Isend(data, send->rank, tag, &send->channel, MPID_SEND_STANDARD, &send->request);
    }
}

static void start_receive(const Schedule *schedule, Transfer_step *receive)
{
    receive->is_notice = false;
    if (schedule->is_persistent) {
        MPID_Recv_init(&receive->data, receive->rank, MPID_ANY_TAG, &receive->channel,
                       &receive->request);
        MPID_Start(&receive->request);
    } else {
        MPID_Irecv(&receive->data, receive->rank, MPID_ANY_TAG, &receive->channel,
                   &receive->request);
    }
}

static void start_transfer(Schedule *schedule, Transfer_step *transfer)
{
    transfer->schedule = schedule;
    transfer->earlier = schedule->under_way;
    schedule->under_way = transfer;
    transfer->channel = *transfer->comm;
    transfer->channel.context = context_for(schedule->context, transfer->use);
    if (transfer->step.kind == STEP_SEND)
        start_send(schedule, transfer);
    else
        start_receive(schedule, transfer);
}

static void check_received(Verdict *verdict, const Transfer_step *receive)
{
    const MPID_Status *status = &receive->request.status;
    const size_t expected = receive->data.bytes;
    /* The device's message for this error would show the stamp as a tag. */
    const bool is_truncated = status->error && MPID_Error_class(status->error) == MPID_ERR_TRUNCATE;
    if (UNLIKELY(status->error && !is_truncated))
        verdict_fail(verdict, status->error);
    else if (UNLIKELY(is_truncated || (Stamp)status->tag != verdict->expected ||
                      status->bytes != expected))
        verdict_note_block(verdict, receive->rank, (Stamp)status->tag,
                           is_truncated ? TOO_LONG : status->bytes, expected);
}

/* After a mismatch the other side may never come. A notice replaces a send that is withdrawn. */
MPIR_COLD static void withdraw(Schedule *schedule, Transfer_step *transfer)
{
    if (transfer->is_notice)
        return;
    MPID_Cancel(&transfer->request);
    if (transfer->step.kind == STEP_SEND && transfer->request.done &&
        transfer->request.status.cancelled)
        start_send(schedule, transfer);
}

/* Returns whether the transfer is over. */
static bool finish_transfer(Schedule *schedule, Transfer_step *transfer)
{
    Verdict *verdict = &schedule->verdict;
    if (UNLIKELY(verdict_is_mismatch(verdict)))
        withdraw(schedule, transfer);
    if (!transfer->request.done)
        return false;
    if (UNLIKELY(transfer->ignores_loss) &&
        MPID_Error_class(transfer->request.status.error) == MPID_ERR_PROC_ABORTED)
        return true;
    if (transfer->step.kind == STEP_SEND || transfer->is_notice) {
        if (UNLIKELY(transfer->request.status.error))
            verdict_fail(verdict, transfer->request.status.error);
        return true;
    }
    check_received(verdict, transfer);
    if (LIKELY(!verdict_is_mismatch(verdict)) || transfer->request.status.cancelled)
        return true;
    /* The sender's call may expect an answer, though this one's has none. */
    start_send(schedule, transfer);
    return transfer->request.done;
}

/* Returns whether none is left under way. */
static bool finish_transfers(Schedule *schedule)
{
    for (; schedule->under_way; schedule->under_way = schedule->under_way->earlier)
        if (!finish_transfer(schedule, schedule->under_way))
            return false;
    return true;
}

static void run_copy(Schedule *schedule, const Copy_step *copy)
{
    if (UNLIKELY(copy->from.bytes != copy->to.bytes))
        verdict_note_length(&schedule->verdict, copy->from.bytes, copy->to.bytes);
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

void schedule_rewind(Schedule *schedule)
{
    schedule->next = schedule->steps;
    schedule->under_way = NULL;
    /* A mismatch lasts: it has left messages behind, which a persistent request would now take. */
    if (LIKELY(!verdict_is_mismatch(&schedule->verdict))) {
        schedule->verdict.error = MPI_SUCCESS;
        schedule->verdict.sent = schedule->verdict.expected;
    }
    if (schedule->exchanges > 0)
        schedule->turn = arena_take_turns(schedule->arena, schedule->exchanges);
}

bool schedule_advance(Schedule *schedule)
{
    for (; schedule->next; schedule->next = schedule->next->next)
        if (!run_step(schedule, schedule->next))
            return false;
    return true;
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
    schedule_rewind(schedule);
    while (!schedule_advance(schedule)) {
        if (schedule_awaits_transfer(schedule))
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
