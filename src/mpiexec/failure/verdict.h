/* The one failure that gives mpiexec its status and its last message.
 *
 * That is the first, which need not be the first that we hear of: a large process takes a while to
 * die, and a wrapper longer, while a rank that sees it go aborts at once. */
#ifndef SLUICE_MPIEXEC_VERDICT_H
#define SLUICE_MPIEXEC_VERDICT_H

#include "mpiexec/job/job.h"

/* How a rank failed, from the most to the least likely to be the cause of the others. */
typedef enum failure_kind { FAILED_BY_SIGNAL, FAILED_BY_EXIT, FAILED_BY_ABORT } failure_kind;

/* For a failure that is no rank's, or that ends no other rank. An empty message is not printed. */
void verdict_note(int status, const char *message);
/* The first call makes suspects of the ranks that are dying by then. Only they can take over. */
void verdict_blame(const rank *failed, failure_kind kind, int status, const char *message);
/* Such a rank should be left to die of its own cause. */
bool verdict_suspects(const rank *member);

/* Prints the message and where the rank was, and returns the status. */
int verdict_announce(void);

#endif
