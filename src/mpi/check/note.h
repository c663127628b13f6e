/* Notes are the messages that the checks of different ranks send each other. They have contexts of
 * their own, where no call of the program's can see them.
 *
 * Only ranks of one job exchange notes: another job may be running without --check. */
#ifndef SLUICE_CHECK_NOTE_H
#define SLUICE_CHECK_NOTE_H

#include "mpi/check/report.h"

typedef enum Note_use {
    NOTES_ON_MESSAGES,
    NOTES_IN_ROUNDS,
    NOTES_IN_PAIRS,
    NOTES_ON_ACCESSES,
    NOTES_ON_CANCELS,
    NOTES_ON_FINALIZING
} Note_use;

/* The communicator, with the context for that use. */
MPID_Comm notes_of(const MPIR_Comm *comm, Note_use use);

/* Whether notes can go to that rank, or to all that the communicator has. */
bool notes_reach(const MPIR_Comm *comm, int rank);
bool notes_reach_all(MPIR_Comm *comm);

/* Copies the bytes if it must, and never waits. */
void note_send(MPIR_Comm *comm, Note_use use, int rank, int tag, const void *bytes, size_t length);

#endif
