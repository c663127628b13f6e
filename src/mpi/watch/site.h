/* Call sites: the places in a program where it calls MPI. These functions need no lock. */
#ifndef SLUICE_MPIR_SITE_H
#define SLUICE_MPIR_SITE_H

#include <stddef.h>

#include "wire/source.h"

/* A process has one for each place, for good, so their addresses can be kept and compared. */
typedef struct MPIR_Site {
    int number; /* from 1, in the order in which this process met them */
    /* What any rank can turn into a source line: see source.h. It fits SOURCE_PLACE_SIZE. */
    const char *place;
} MPIR_Site;

/* Has the number 0, and stands for a site that could not be found. */
extern const MPIR_Site MPIR_unknown_site;

/* For the thread that is in the call. Looks past the bindings of other languages, and past a
 * profiling layer's function of the same name. */
const MPIR_Site *MPIR_Site_find(const char *call, const void *return_address);

#endif
