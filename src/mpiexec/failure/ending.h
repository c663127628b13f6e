/* Ending the session before its ranks have ended by themselves. */
#ifndef SLUICE_MPIEXEC_ENDING_H
#define SLUICE_MPIEXEC_ENDING_H

#include "mpiexec/failure/verdict.h"
#include "mpiexec/streams/loop.h"

typedef struct ending_state {
    bool has_begun, has_killed;
    milliseconds kill_at; /* 0 until it has begun */
    int signal;           /* the first that asked us to end, or 0 */
} ending_state;

extern ending_state ending;

/* Asks the ranks to end, unless a user's signal already has, and sets the time to kill them. */
void ending_begin(void);

/* Ends all jobs. The first failure gives the exit status and the one message, which is printed
 * after the ranks' last output. */
void session_fail(int status, const char *format, ...) PRINTF_LIKE(2);
/* The same for what a rank has done, which the format tells after the rank's title. */
void session_blame(const rank *failed, failure_kind kind, int status, const char *format, ...)
    PRINTF_LIKE(4);

bool session_is_ending(void);

#endif
