/* Where a thread is, as its stack tells: so a call pays nothing to be known. */
#ifndef SLUICE_CALLER_H
#define SLUICE_CALLER_H

#include "wire/hang_board.h"

/* Fills the account's call and frames for the calling thread; `signal_return` is NULL. A signal's
 * handler passes its return address, and gets them for the code that it has interrupted. The call
 * then stays empty if that is not in MPI. */
void caller_find(hang_account *account, const void *signal_return);

#endif
