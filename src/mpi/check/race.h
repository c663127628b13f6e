/* Accesses of different origins are compared at their target, to which the origins send them. */
#ifndef SLUICE_CHECK_RACE_H
#define SLUICE_CHECK_RACE_H

#include "mpi/check/window.h"

/* Collective, in a fence or at the window's end: compares the accesses of the fence's epoch,
 * and the lone ones. */
void races_check_all(Window *window);

/* For an epoch of post, start, complete and wait: the origin's part for one target, and the
 * target's for all its origins. */
void races_tell_target(Window *window, int rank);
void races_check_origins(Window *window, MPIR_Group *origins);

#endif
