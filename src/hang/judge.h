/* The proof of a deadlock. The judge is mpiexec, or without one rank 0 (see census.h).
 *
 * The judge puts one question after another to all ranks, and adds up their tallies. A rank answers
 * only from a long wait or a loop of tests, so a question stays open, at no cost, while any rank
 * computes. Each waiting thread looks for work once more before it answers.
 *
 * A rank is stuck if all its threads wait, and only another rank could change that. Its count of
 * changes rises whenever a long wait begins or ends, a packet comes or goes, or a callback works.
 * The job is deadlocked if in three rounds running all ranks are stuck, the sum of their changes is
 * the same, and no packet is in flight on the network:
 *
 *  1. Counts only rise, so an equal sum means that no rank has done anything between its answers.
 *     So there was a moment between the first two rounds at which all were stuck at once.
 *  2. The first rank to move after that moment would need something that was under way then. It was
 *     no packet on the network, since as many had been received as sent. It was no RDMA and no
 *     copy on a GPU, since a rank that waits for one is not stuck. A put that nobody flushes ends
 *     no wait.
 *  3. So it was a packet or a store in shared memory. But the look of the second round has found
 *     that, and the count would differ.
 *
 * A look may itself store something, and yet not count as a change. The third round finds that, and
 * also gathers the accounts. No clock takes part: a slow or stopped rank only delays the proof.
 *
 * Where ranks answer but not all are stuck, a sum that stays the same for long earns a notice. */
#ifndef SLUICE_HANG_JUDGE_H
#define SLUICE_HANG_JUDGE_H

#include <stdio.h>

#include "wire/hang_board.h"

typedef enum hang_verdict { VERDICT_NONE, VERDICT_NOTICE, VERDICT_DEADLOCK } hang_verdict;

/* All zeroes at first. Times are in nanoseconds. */
typedef struct hang_judge {
    uint32_t question; /* the latest */
    bool is_open;      /* its tally is still to come */
    bool wants_accounts;
    uint64_t next_at; /* no question is due before then */
    uint64_t changes; /* in the latest tally */
    uint64_t quiet_since, weighed_at;
    int stuck_rounds;
    int notices;
    bool has_noticed; /* since the last change */
} hang_judge;

void hang_tally_add(hang_tally *sum, const hang_tally *part);

static inline bool judge_is_due(const hang_judge *judge, uint64_t now)
{
    return !judge->is_open && now >= judge->next_at;
}

/* Makes a new `question`, in place of any that is open. */
void judge_ask(hang_judge *judge, bool needs_accounts);
/* Takes the sum of all ranks' answers. With a verdict, their accounts are on their boards. */
hang_verdict judge_weigh(hang_judge *judge, const hang_tally *sum, uint64_t now);
/* The first line of a verdict's report, without the speaker's name or a newline. */
void judge_write_headline(const hang_judge *judge, hang_verdict verdict, char *text, size_t size);

#endif
