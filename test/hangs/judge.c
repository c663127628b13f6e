/* The judge's rules, on tallies and times that are made up. */
// test: abis=mpich sources=hang/judge.c
#include "hang/judge.h"

#include "support/check.h"

static const uint64_t SECOND = 1000000000;
static hang_judge judge;
static uint64_t now;

/* Gives that answer to each question that is due in so many seconds, or until there is a verdict.
 */
static hang_verdict answer_for(int seconds, hang_tally tally, int *rounds)
{
    *rounds = 0;
    tally.patience_ns = 60 * SECOND;
    for (const uint64_t end = now + seconds * SECOND; now < end;) {
        now += SECOND / 4;
        if (!judge_is_due(&judge, now))
            continue;
        judge_ask(&judge, false);
        ++*rounds;
        const hang_verdict verdict = judge_weigh(&judge, &tally, now);
        CHECK(verdict == VERDICT_NONE || hang_wants_accounts(judge.question));
        if (verdict != VERDICT_NONE)
            return verdict;
    }
    return VERDICT_NONE;
}

int main(void)
{
    const hang_tally polling = {.changes = 1, .flags = HANG_MAY_MOVE};
    const hang_tally sending = {.changes = 2, .in_flight = 1};
    int rounds;
    CHECK_EQ(answer_for(59, polling, &rounds), VERDICT_NONE);
    CHECK(rounds < 50);
    CHECK_EQ(answer_for(7, polling, &rounds), VERDICT_NOTICE);
    CHECK_EQ(answer_for(1000, polling, &rounds), VERDICT_NONE);

    CHECK_EQ(answer_for(119, sending, &rounds), VERDICT_NONE);
    CHECK_EQ(answer_for(12, sending, &rounds), VERDICT_NOTICE);

    /* Always stuck, but never twice with the same count; or twice, but not three times. */
    for (uint64_t i = 0; i < 1000; i++) {
        judge_ask(&judge, true);
        CHECK_EQ(judge_weigh(&judge, &(hang_tally){.changes = 3 + i / 2}, now), VERDICT_NONE);
    }
    CHECK_EQ(answer_for(10, (hang_tally){.changes = 1000}, &rounds), VERDICT_DEADLOCK);
    CHECK_EQ(rounds, 3);
    return 0;
}
