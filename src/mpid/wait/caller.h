/* Where a thread is, as its stack tells: so a call pays nothing to be known. */
#ifndef SLUICE_CALLER_H
#define SLUICE_CALLER_H

#include "wire/hang_board.h"

/* Fills the account's call and frames for the calling thread. */
void caller_find(hang_account *account);
/* The same in a signal's handler, which returns to `signal_return`, for the code that it has
 * interrupted. The call stays empty if that is not in MPI. */
void caller_find_interrupted(hang_account *account, const void *signal_return);

#endif
