/* Spreading the ranks of a crowded node over its CPUs. */
#ifndef SLUICE_BALANCE_H
#define SLUICE_BALANCE_H

#include "include/mpid.h"

/* Says that this rank yielded, slept or spun in that time, and so did no work. It may then move to
 * another CPU. */
void balance_count_pause(uint64_t start, uint64_t end);

/* The pauses of one thread say nothing of the work of several. */
static inline void balance_note_pause(uint64_t start, uint64_t end)
{
    if (MPIR_Process.crowded && !MPID_threads_enabled)
        balance_count_pause(start, end);
}

#endif
