/* mpiexec's one wait. Before each turn, every part says what it is waiting for. */
#ifndef SLUICE_MPIEXEC_LOOP_H
#define SLUICE_MPIEXEC_LOOP_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

typedef int64_t milliseconds;

milliseconds loop_now(void);

/* `ready` may be NULL, to end the wait and no more. Calls come in the order of watching. */
void loop_watch(int fd, short events, void (*ready)(void *context), void *context);
/* Whether `deadline` has passed. If not, the turn ends by then. */
bool loop_is_past(milliseconds deadline);

/* Waits, calls those who are ready, and forgets them all. */
void loop_turn(void);
/* Forgets them without waiting. */
void loop_forget(void);

#endif
