/* Runs the steps of schedules. */
#include "mpi/coll/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "mpi/coll/explain.h"
#include "mpi/coll/hierarchy.h"
#include "mpi/comm/comm.h"

/* ---- The steps ---- */

static void copy_comm(const Schedule *schedule, Transfer_step *transfer)
{
    transfer->own_comm = *transfer->comm;
    transfer->own_comm.context = context_for(schedule->context, transfer->use);
}

/* Only a prepared request uses registered memory. */
void schedule_prepare(Schedule *schedule)
{
    for (Step *step = schedule->steps; step; step = step->next) {
        if (step->kind != STEP_SEND && step->kind != STEP_RECEIVE)
            continue;
        Transfer_step *transfer = (Transfer_step *)step;
        copy_comm(schedule, transfer);
        transfer->is_prepared = true;
        if (step->kind == STEP_SEND)
            MPID_Send_init(&transfer->data, transfer->rank, (int)schedule->verdict.expected,
                           &transfer->own_comm, MPID_SEND_STANDARD, &transfer->request);
        else
            MPID_Recv_init(&transfer->data, transfer->rank, MPID_ANY_TAG, &transfer->own_comm,
                           &transfer->request);
    }
}

/* A notice overwrites a prepared request, so after one the step goes without for good. */
static void start_send(Schedule *schedule, Transfer_step *send)
{
    send->is_notice = verdict_withholds_data(&schedule->verdict);
    send->is_prepared &= !send->is_notice;
    const MPID_Data data = send->is_notice ? NO_DATA : send->data;
    if (send->is_prepared)
        MPID_Start(&send->request);
    else
        MPID_Isend(&data, send->rank, (int)schedule->verdict.sent, &send->own_comm,
                   MPID_SEND_STANDARD, &send->request);
}

static void start_receive(Transfer_step *receive)
{
    receive->is_notice = false;
    if (receive->is_prepared)
        MPID_Start(&receive->request);
    else
        MPID_Irecv(&receive->data, receive->rank, MPID_ANY_TAG, &receive->own_comm,
                   &receive->request);
}

static void start_transfer(Schedule *schedule, Transfer_step *transfer)
{
    transfer->schedule = schedule;
    transfer->earlier = schedule->under_way;
    schedule->under_way = transfer;
    copy_comm(schedule, transfer);
    if (transfer->step.kind == STEP_SEND)
        start_send(schedule, transfer);
    else
        start_receive(transfer);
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
        verdict_judge_block(verdict, receive->rank, (Stamp)status->tag,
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
    /* The sender is in another call, which may wait for a message from here: it gets a notice. */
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
        verdict_judge_length(&schedule->verdict, copy->from.bytes, copy->to.bytes);
    const size_t bytes = size_min(copy->from.bytes, copy->to.bytes);
    verdict_check(&schedule->verdict, MPID_Copy(&copy->to, &copy->from, bytes));
}

static void run_transpose(char *to, Matrix from)
{
    for (size_t column = 0; column < from.columns; column++)
        for (size_t row = 0; row < from.rows; row++, to += from.cell_bytes)
            memcpy(to, from.cells + (row * from.columns + column) * from.cell_bytes,
                   from.cell_bytes);
}

static void run_combine(Schedule *schedule, const Combine_step *step)
{
    const Reduction *r = &step->reduction;
    const MPID_Data left = reduction_data(r, step->left), right = reduction_data(r, r->in);
    const MPID_Data out = reduction_data(r, r->out);
    /* After an error the operands may never have come, so the user's function must not see them. */
    if (schedule->verdict.error == MPI_SUCCESS)
        verdict_check(&schedule->verdict, combine(r->op, r->type, r->count, &left, &right, &out));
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
        return turn_advance(&((Exchange_step *)step)->turn, &schedule->verdict);
    }
    return true;
}

/* ---- The list ---- */

void schedule_rewind(Schedule *schedule)
{
    schedule->next = schedule->steps;
    schedule->under_way = NULL;
    /* A mismatch is permanent: it has left messages behind, which the next start would receive. */
    if (LIKELY(!verdict_is_mismatch(&schedule->verdict))) {
        schedule->verdict.error = MPI_SUCCESS;
        schedule->verdict.sent = schedule->verdict.expected;
    }
    for (Exchange_step *step = schedule->exchanges; step; step = step->next_exchange)
        turn_take(&step->turn);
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
    return turn_can_advance(&((Exchange_step *)schedule->next)->turn);
}

static bool has_transferred(void *argument)
{
    const Schedule *schedule = argument;
    return schedule->under_way->request.done;
}

/* A wait fails only when the whole device has, which ends all transfers first. A turn stays open,
 * so later collectives wait for it and get the same error. */
int schedule_run(Schedule *schedule, const MPIR_Comm *comm)
{
    schedule_rewind(schedule);
    while (!schedule_advance(schedule)) {
        if (schedule_awaits_transfer(schedule))
            TRY(MPID_Wait_for(has_transferred, explain_schedule, schedule, &comm->device));
        else if (!turn_spin(&((Exchange_step *)schedule->next)->turn))
            TRY(MPID_Wait_for(can_exchange, explain_schedule, schedule, &comm->device));
    }
    return schedule->verdict.error;
}

void schedule_release(Schedule *schedule)
{
    hierarchy_leave(schedule->hierarchy);
    /* The list has the newest first, so a block is freed after the holdings that lie in it. */
    for (Holding *holding = schedule->holdings, *next; holding; holding = next) {
        next = holding->next;
        if (holding->object)
            MPIR_Release(holding->object);
        else
            free(holding);
    }
}
