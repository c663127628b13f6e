/* Telling an observer how long a thread is idle, and for whom. It is the account of account.c, but
 * only the ranks in it, and cheap enough for every wait. The callers test `awaited_observer`. */
#ifndef SLUICE_AWAITED_H
#define SLUICE_AWAITED_H

#include "mpid/wait/sleep.h"

extern void (*awaited_observer)(const MPID_Awaited *awaited, uint64_t ns);

/* At each turn of idling; when something has happened; and when the wait is over. */
void awaited_note_turn(const waiter *wait, uint64_t now);
void awaited_note_work(void);
void awaited_note_end(void);
/* For a test that has found nothing to do. */
void awaited_note_poll(void (*explain)(void *), void *argument);

/* While this holds, what MPID_Explain hears in this thread is for awaited_add. */
extern THREAD_LOCAL bool awaited_is_looking;
void awaited_add(MPID_Need kind, const MPID_Comm *comm, int rank);

#endif
