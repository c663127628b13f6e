/* Who in the ranks' process trees gets a signal. Filters are spared where possible, so that they
 * can pass on the last words of the others. */
#ifndef SLUICE_MPIEXEC_SIGNALS_H
#define SLUICE_MPIEXEC_SIGNALS_H

#include "mpiexec/job/job.h"

/* A user's request to end. One from the keyboard has reached our process group already. */
void signals_pass_on(int number, bool is_from_keyboard);
/* To the processes that have a use for it, so that it does not end a wrapper on its way. If
 * `insists`, a rank that has none such gets it all the same. */
void signals_offer(int number, bool insists);
/* Our own SIGTERM or SIGKILL. `is_spared` may be NULL. */
void signals_end(int number, bool (*is_spared)(const rank *));

bool signals_is_any_filter_left(void);
/* Whether a process that is no filter has a use for the signal. */
bool signals_is_any_handler_left(int number);

#endif
