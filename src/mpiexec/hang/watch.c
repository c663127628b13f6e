/* The proof is in wire/hang_board.h. It is tried only while there is no spawned job. */
#include "mpiexec/hang/watch.h"

#include "mpiexec/hang/report.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/options/options.h"
#include "mpiexec/streams/loop.h"
#include "mpiexec/streams/output.h"

enum {
    LOOK_MS = 200,
    ANSWER_LOOK_MS = 40,
    PATIENCE_MS = 1000 /* for a report's answers; a sleeping rank looks three times a second */
};

typedef enum watch_stage {
    WATCHING,   /* no question is open */
    PROVING,    /* the proof's first question */
    CONFIRMING, /* its second */
    COLLECTING  /* answers for a report on request */
} watch_stage;

static watch_stage stage;
static milliseconds next_look, patience_ends;
static bool has_found_deadlock;

/* ---- The proof ---- */

/* Step 1. A rank that has finalized may start MPI again, and so counts only once it has exited. */
static bool note_if_all_stuck(job *own)
{
    for (rank *each = own->ranks; each < own->ranks + own->size; each++) {
        each->noted_changes = 0;
        if (each->ended)
            continue;
        if (each->state != RANK_JOINED || !own->boards)
            return false;
        each->noted_changes = atomic_load(&board_of(each)->changes);
        if (!hang_is_stuck(each->noted_changes))
            return false;
    }
    return own->running > 0;
}

/* Step 3. A signal handler can finalize without leaving the wait. */
static bool has_any_moved(const job *own)
{
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++)
        if (each->noted_changes && (each->state != RANK_JOINED ||
                                    atomic_load(&board_of(each)->changes) != each->noted_changes))
            return true;
    return false;
}

static bool have_all_answered(const job *own)
{
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++)
        if (!each->ended && each->state == RANK_JOINED && !board_is_complete(each))
            return false;
    return true;
}

static void stop_asking(void)
{
    boards_stop_asking();
    stage = WATCHING;
}

static void announce_deadlock(void)
{
    has_found_deadlock = true;
    report_print("deadlock: every rank waits in MPI or has exited, and nothing can wake any");
    if (options.keep_deadlock)
        output_say("mpiexec: the job is kept for a debugger; interrupt mpiexec to end it\n");
}

static void ask(watch_stage next_stage)
{
    boards_ask();
    stage = next_stage;
}

static void prove(job *own)
{
    if (stage == WATCHING) {
        if (!has_found_deadlock && note_if_all_stuck(own))
            ask(PROVING);
        return;
    }
    const bool is_answered = have_all_answered(own); /* before the counts are read */
    if (has_any_moved(own)) {
        stop_asking();
    } else if (is_answered && stage == PROVING) {
        ask(CONFIRMING);
    } else if (is_answered) {
        announce_deadlock();
        stop_asking();
    }
}

/* ---- Reports on request ---- */

void hang_request_report(void)
{
    if (stage == COLLECTING)
        return;
    ask(COLLECTING);
    next_look = loop_now();
    patience_ends = next_look + PATIENCE_MS;
}

bool hang_report_is_pending(void)
{
    return stage == COLLECTING;
}

static void collect(void)
{
    for (const job *each = jobs; each; each = each->next)
        if (!have_all_answered(each) && loop_now() < patience_ends)
            return;
    report_print("what the ranks are doing");
    stop_asking();
}

bool hang_watch(void)
{
    if (!loop_is_past(next_look))
        return false;
    if (stage == COLLECTING)
        collect();
    else if (!jobs->next)
        prove(jobs);
    next_look = loop_now() + (stage == WATCHING ? LOOK_MS : ANSWER_LOOK_MS);
    (void)loop_is_past(next_look); /* so that the turn ends by then */
    return has_found_deadlock && !options.keep_deadlock;
}
