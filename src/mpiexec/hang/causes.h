/* What a job's answers show only together: a cycle, mismatched collectives, a rank that has left.
 */
#ifndef SLUICE_MPIEXEC_CAUSES_H
#define SLUICE_MPIEXEC_CAUSES_H

#include <stdio.h>

#include "mpiexec/job/job.h"
#include "wire/hang_board.h"

typedef struct answer {
    const rank *from;
    hang_account account;
} answer;

typedef struct answer_list {
    answer *items;
    size_t count;
} answer_list;

void causes_print(FILE *out, const job *own, const answer_list *answers);

#endif
