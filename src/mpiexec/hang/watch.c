/* mpiexec as the judge of hang/judge.h. */
#include "mpiexec/hang/watch.h"

#include "hang/judge.h"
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

static hang_judge judge;
static milliseconds next_look, patience_ends;
static bool is_report_requested, has_found_deadlock, must_end;

/* Returns false if it has not answered. A rank that has finalized may start MPI again, and so
 * counts only once it has exited, which is its last change. */
static bool add_answer(const rank *member, hang_tally *sum)
{
    hang_board *board = board_of(member);
    if (member->ended) {
        sum->changes += 1 + (board ? board->tally.changes : 0);
        return true;
    }
    if (member->state != RANK_JOINED || !board || atomic_load(&board->tallied) != judge.question)
        return false;
    hang_tally_add(sum, &board->tally);
    return true;
}

/* Returns whether all have answered. */
static bool add_answers(hang_tally *sum)
{
    for (const job *own = jobs; own; own = own->next) {
        for (int i = 0; i < own->size; i++)
            if (!add_answer(&own->ranks[i], sum))
                return false;
        const bool may_see_an_exit = (sum->flags & HANG_USES_NETWORK) && own->running < own->size;
        if (own->next || own->running == 0 || may_see_an_exit)
            sum->flags |= HANG_MAY_MOVE;
    }
    return true;
}

static void weigh(const hang_tally *sum)
{
    const hang_verdict verdict = judge_weigh(&judge, sum, clock_now_ns());
    if (verdict == VERDICT_NONE || has_found_deadlock)
        return;
    char headline[128];
    judge_write_headline(&judge, verdict, headline, sizeof headline);
    report_print(headline, judge.question, true);
    has_found_deadlock = verdict == VERDICT_DEADLOCK;
    must_end = has_found_deadlock && !options.keep_deadlock && !(sum->flags & HANG_KEEPS_DEADLOCK);
    if (has_found_deadlock && !must_end)
        output_say("mpiexec: the job is kept for a debugger; interrupt mpiexec to end it\n");
}

/* ---- Reports on request ---- */

void hang_request_report(void)
{
    if (is_report_requested)
        return;
    is_report_requested = true;
    judge_ask(&judge, true);
    next_look = loop_now();
    patience_ends = next_look + PATIENCE_MS;
}

bool hang_report_is_pending(void)
{
    return is_report_requested;
}

static bool is_an_account_missing(void)
{
    for (const job *own = jobs; own; own = own->next)
        for (const rank *each = own->ranks; each < own->ranks + own->size; each++)
            if (each->state == RANK_JOINED && !add_answer(each, &(hang_tally){0}))
                return true;
    return false;
}

static void take_step(void)
{
    hang_tally sum = {0};
    if (is_report_requested) {
        if (is_an_account_missing() && loop_now() < patience_ends)
            return;
        report_print("what the ranks are doing", judge.question, false);
        is_report_requested = false;
    }
    if (judge.is_open && add_answers(&sum))
        weigh(&sum);
    if (judge_is_due(&judge, clock_now_ns()))
        judge_ask(&judge, false);
}

bool hang_watch(void)
{
    if (!loop_is_past(next_look))
        return false;
    take_step();
    boards_post(judge.question); /* each time, since a job may have got its boards since */
    next_look = loop_now() + (is_report_requested ? ANSWER_LOOK_MS : LOOK_MS);
    (void)loop_is_past(next_look); /* so that the turn ends by then */
    return must_end;
}
