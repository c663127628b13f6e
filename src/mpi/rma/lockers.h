/* The origins on other nodes that hold this rank's window lock or wait for it. The server draws and
 * releases their tickets for them, and abandons the ticket of one that dies. */
#ifndef SLUICE_MPIR_LOCKERS_H
#define SLUICE_MPIR_LOCKERS_H

#include "mpi/rma/win.h"

typedef struct MPIR_Lockers {
    MPIR_Win *win;
    /* Each list has the oldest first. */
    MPID_Link by_kind[2]; /* all the shared lockers, and all the exclusive ones */
    MPID_Link waiting;
    MPID_Hook hook; /* active only while somebody waits */
    bool is_hooked;
} MPIR_Lockers;

void MPIR_Lockers_init(MPIR_Lockers *lockers, MPIR_Win *win);
/* Returns false, having done nothing, if memory is short. */
bool MPIR_Lockers_add(MPIR_Lockers *lockers, int origin, bool is_exclusive);
void MPIR_Lockers_release(MPIR_Lockers *lockers, int origin);

#endif
