/* The whole lock guards all that is here. The atomics are counts that a thread changes under any
 * one lock, so the locks order them too. */
#include "mpid/wait/stall.h"

#include <unistd.h>

#include "hang/census.h"
#include "hang/entry.h"
#include "hang/process.h"
#include "mpid/node/heap.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/outbox.h"
#include "mpid/wait/account.h"
#include "mpid/wait/death.h"
#include "mpid/wait/lock.h"
#include "mpid/wait/progress.h"

/* A loop of tests takes the whole lock this seldom. What it spends on a turn beyond POLL_CPU_NS is
 * work; a turn in Python takes a few microseconds. */
enum { POLLING_CHECK_NS = 200000000, POLL_CPU_NS = 20000 };

static hang_board unread_board;
hang_board *stall_board = &unread_board;
THREAD_LOCAL uint32_t stall_accounted;

static _Atomic int outside_work, waiting_threads;
static _Atomic uint64_t own_changes; /* besides the endpoints' */
static THREAD_LOCAL int long_waits;  /* one may be inside another's callback */

/* The question that the threads are answering. */
static struct {
    uint32_t question;
    int lookers;      /* the waiting threads that have looked for work since it came */
    bool has_program; /* a thread besides the progress thread has answered */
} answers;

/* ---- Without mpiexec ---- */

/* The node's first rank makes the boards when it first has a question. */
static void *node_boards(void)
{
    static void *boards;
    const size_t size = (size_t)node.count * HANG_BOARD_SPACING;
    uint64_t key = atomic_load(&node.header->boards); /* acquires the file's length */
    if (boards || (!key && (node.self > 0 || heap_extend(size, &key))) ||
        node_map_sparse(key, size, &boards))
        return boards;
    stall_board = hang_board_at(boards, node.self);
    atomic_store(&stall_board->pid, getpid());
    atomic_store(&node.header->boards, key);
    return boards;
}

/* A rank that we have never talked to would not have told us if it had finalized and exited. So its
 * loss is no failure until it has answered. */
static void send_for_census(int rank, const void *packet)
{
    if (!endpoints[0].peers[rank])
        atomic_store_explicit(&device.fates[rank].has_left, true, memory_order_relaxed);
    peer *to = peer_get(&endpoints[0], rank);
    if (to)
        outbox_control(to, PACKET_CENSUS, packet, CENSUS_PACKET_SIZE);
}

void stall_start(const pmi_job *job)
{
    static const census_host host = {send_for_census, node_boards};
    if (pmi_hang_board())
        stall_board = pmi_hang_board();
    else if (node.self == 0)
        census_start(job, &host);
    atomic_store(&stall_board->pid, getpid());
    own_changes += stall_board->tally.changes + 1; /* a script's last program may have left one */
}

/* ---- The tally ---- */

void MPID_Outside_work(int change)
{
    outside_work += change;
}

static uint64_t changes(void)
{
    uint64_t sum = own_changes;
    FOR_EACH_ENDPOINT (each)
        sum += each->changes;
    return sum;
}

static bool has_met_other_job(void)
{
    return endpoints[0].peer_count > MPIR_Process.size;
}

/* Unless it waits to be matched, a transfer on the network may move with no packet in flight: by
 * RDMA, or when the channel lets go of a buffer or has room again. */
static void note_if_moving(transfer *part, void *is_moving)
{
    *(bool *)is_moving |= part->stage != STAGE_POSTED && part->stage != STAGE_AWAITING &&
                          part->peer->route > ROUTE_SHM;
}

static bool has_work_left(endpoint *home)
{
    bool is_moving = false;
    if (home->has_workers)
        transfers_visit(home, note_if_moving, &is_moving);
    LIST_FOR_EACH (link, &home->backlog)
        is_moving |= CONTAINER_OF(link, peer, backlog)->route > ROUTE_SHM;
    return is_moving || direct_has_work(home) || credit_is_wanted(home);
}

/* Without MPID_threads_enabled, no other thread may call MPI while this one is in it. */
static bool is_stuck(void)
{
    if (answers.lookers == 0 || outside_work > 0 || has_met_other_job())
        return false;
    FOR_EACH_ENDPOINT (each)
        if (has_work_left(each))
            return false;
    return (!MPID_threads_enabled || answers.lookers == process_thread_count()) &&
           !process_has_timer();
}

static void give_tally(void)
{
    hang_tally tally = {.patience_ns = settings.hang_notice,
                        .accounts = hang_account_count(stall_board, answers.question),
                        .flags = (is_stuck() ? 0 : HANG_MAY_MOVE) |
                                 (device.network ? HANG_USES_NETWORK : 0) |
                                 (settings.keep_deadlock ? HANG_KEEPS_DEADLOCK : 0)};
    /* These count as changes, so that no notice is given: some thread of this rank has computed, or
     * another job may be at work, which only mpiexec could see. */
    if (tally.flags & HANG_MAY_MOVE)
        own_changes += process_has_worked(settings.hang_notice, clock_now_ns()) ||
                       (has_met_other_job() && !pmi_hang_board());
    tally.changes = changes();
    FOR_EACH_ENDPOINT (each)
        tally.in_flight += each->in_flight;
    stall_board->tally = tally;
    atomic_store(&stall_board->tallied, answers.question);
}

/* ---- Answering ---- */

static uint32_t read_question(void)
{
    if (!pmi_hang_board() && atomic_load(&node.header->boards))
        node_boards();
    const uint32_t question = atomic_load(&stall_board->question);
    if (question != answers.question) {
        answers.question = question;
        answers.lookers = 0;
        answers.has_program = false;
        atomic_store(&stall_board->account_count, 0);
        atomic_store(&stall_board->accounted, question);
    }
    return question;
}

static void give_account(const waiter *wait)
{
    const uint32_t count = atomic_load(&stall_board->account_count);
    stall_accounted = answers.question;
    if (count >= HANG_MAX_ACCOUNTS || wait->is_progress_thread)
        return;
    account_give(wait, &stall_board->accounts[count]);
    atomic_store(&stall_board->account_count, count + 1);
}

/* The last of the waiting threads gives the tally. */
static void answer(const waiter *wait)
{
    if (hang_wants_accounts(answers.question) && stall_accounted != answers.question)
        give_account(wait);
    answers.has_program |= !wait->is_progress_thread;
    if (answers.has_program && answers.lookers >= waiting_threads &&
        atomic_load(&stall_board->tallied) != answers.question)
        give_tally();
}

OUT_OF_LINE void stall_check_polling(bool is_test, void (*explain)(void *), void *argument,
                                     unsigned idle_polls)
{
    static _Atomic uint64_t answered_at; /* by any thread; a hint, which orders nothing */
    static THREAD_LOCAL uint64_t checked_at;
    static THREAD_LOCAL unsigned polls_at_check;
    death_look();
    const uint64_t now = clock_now_ns();
    if (now - checked_at < STALL_CHECK_NS && !stall_wants_account())
        return;
    process_note_waiting((uint64_t)(idle_polls - polls_at_check) * POLL_CPU_NS);
    checked_at = now;
    polls_at_check = idle_polls;
    if (now < atomic_load_explicit(&answered_at, memory_order_relaxed) + POLLING_CHECK_NS &&
        !stall_wants_account())
        return;
    /* Only a report may hold a test up behind a thread on another communicator. */
    if (stall_wants_account())
        MPID_Lock();
    else if (!lock_try_all())
        return;
    atomic_store_explicit(&answered_at, now, memory_order_relaxed);
    own_changes += !is_test;
    if (read_question())
        answer(&(waiter){.explain = explain, .argument = argument});
    census_step(now, changes());
    MPID_Unlock();
}

/* ---- Long waits ---- */

static void report_if_due(waiter *wait, uint64_t now)
{
    if (settings.stall_report == 0 || wait->is_reported || wait->is_progress_thread ||
        (now - wait->began_at) / 1000000000 < (uint64_t)settings.stall_report)
        return;
    static hang_entry own;
    wait->is_reported = true;
    own = (hang_entry){.rank = MPIR_Process.rank, .pid = getpid()};
    account_give(wait, &own.account);
    entry_report_alone(&own, settings.stall_report);
}

OUT_OF_LINE bool stall_check(waiter *wait, uint64_t now)
{
    static THREAD_LOCAL uint32_t looked_for;
    process_note_waiting(now - wait->checked_at);
    wait->checked_at = now;
    if (!wait->is_long) {
        wait->is_long = true;
        waiting_threads += long_waits++ == 0;
        own_changes++;
    }
    death_look();
    report_if_due(wait, now);

    bool has_found_work = false;
    const uint32_t question = read_question();
    if (question && question != looked_for) {
        progress_watch_all();
        has_found_work = progress_poll();
        /* A callback lets other threads in, and they may have seen the next question. */
        if (waiter_is_over(wait) || question != answers.question)
            return true;
        looked_for = question;
        answers.lookers++;
    }
    if (question)
        answer(wait);
    census_step(now, changes());
    return has_found_work;
}

void stall_end(void)
{
    waiting_threads -= --long_waits == 0;
    own_changes++;
}
