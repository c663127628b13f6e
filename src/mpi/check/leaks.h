/* Objects that the program has made and not freed. */
#ifndef SLUICE_CHECK_LEAKS_H
#define SLUICE_CHECK_LEAKS_H

#include "mpi/core/object.h"

/* Prints them. If there is a communicator, all its ranks call this, and of those that have the same
 * list only the first prints it. A rank that is not `at_end` has no list yet. */
void leaks_print(MPIR_Comm *all, bool at_end);

#endif
