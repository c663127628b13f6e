/* What a wait does once it has lasted, and a loop of tests now and then: this rank's side of the
 * proof in hang/judge.h, and the report that SLUICE_STALL_REPORT asks for. */
#ifndef SLUICE_STALL_H
#define SLUICE_STALL_H

#include "mpid/wait/sleep.h"
#include "pmi/pmi.h"
#include "wire/hang_board.h"

/* A wait is checked no sooner and no more often than this. */
enum { STALL_CHECK_NS = 50000000 };

/* This rank's board. Until a judge has given it one, it is a private one that nobody reads. */
extern hang_board *stall_board;
/* The last question for which this thread has given its account. */
extern THREAD_LOCAL uint32_t stall_accounted;

void stall_start(const pmi_job *job);

/* Under the whole lock. From the first check on, the wait `is_long`. Returns whether it has found
 * something to do. */
bool stall_check(waiter *wait, uint64_t now);
/* Ends a wait that `is_long`. */
void stall_end(void);

/* For a thread whose poll has found nothing; `idle_polls` counts all such polls of it. It counts
 * as waiting only with `is_test`, as in a loop of MPI_Test. */
void stall_check_polling(bool is_test, void (*explain)(void *), void *argument,
                         unsigned idle_polls);

static inline bool stall_wants_account(void)
{
    /* A hint: answering orders what must be. */
    const uint32_t question = atomic_load_explicit(&stall_board->question, memory_order_relaxed);
    return hang_wants_accounts(question) && question != stall_accounted;
}

#endif
