/* mpiexec's side of the ranks' boards (see wire/hang_board.h). */
#ifndef SLUICE_MPIEXEC_BOARDS_H
#define SLUICE_MPIEXEC_BOARDS_H

#include "mpiexec/job/job.h"
#include "wire/hang_board.h"

/* The memfd of the job's boards, made on first use; or -1, and then its hangs go unexplained. */
int boards_descriptor(job *own);
void boards_free(job *own);
/* NULL if its job has none. */
hang_board *board_of(const rank *member);

/* The process that last initialized MPI as this rank, which a wrapper may have started; or 0. */
pid_t board_member(const rank *member);
/* All zeroes if it has told nothing. */
hang_ending board_ending(const rank *member);
/* For the next MPI program of a script. */
void board_forget_program(const rank *member);

/* Puts the question to every rank of every job. */
void boards_post(uint32_t question);

#endif
