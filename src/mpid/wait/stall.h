/* What a wait does once it has lasted: this rank's side of the proof in wire/hang_board.h, and the
 * report that SLUICE_STALL_REPORT asks for. */
#ifndef SLUICE_STALL_H
#define SLUICE_STALL_H

#include "mpid/wait/sleep.h"
#include "wire/hang_board.h"

/* A wait is checked no sooner and no more often than this. */
enum { STALL_CHECK_NS = 50000000 };

/* Without mpiexec, one that nobody reads. */
extern hang_board *stall_board;

void stall_start(void);

/* For a wait that has found nothing to do for `idle_ns`. Returns whether it has now. */
bool stall_check(waiter *wait, uint64_t now, uint64_t idle_ns);
/* Something has happened in a wait that `is_stalled`. */
void stall_end(waiter *wait);

/* For a thread that polls instead of waiting. */
void stall_answer_polling(void);

static inline bool stall_is_asked(void)
{
    /* A hint: answering orders what must be. */
    return atomic_load_explicit(&stall_board->question, memory_order_relaxed) != 0;
}

#endif
