/* Going through all objects that have handles. */
#ifndef SLUICE_MPIR_SEARCH_H
#define SLUICE_MPIR_SEARCH_H

#include "mpi/core/object.h"

/* The first object of that kind that `is_wanted`, or NULL. Slow, and `is_wanted` may search too. */
void *MPIR_Object_search(MPIR_Kind kind, bool (*is_wanted)(const void *object, const void *key),
                         const void *key);

#endif
