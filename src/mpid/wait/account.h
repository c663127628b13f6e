/* Puts into words what a thread waits for. */
#ifndef SLUICE_ACCOUNT_H
#define SLUICE_ACCOUNT_H

#include "mpid/wait/sleep.h"
#include "wire/hang_board.h"

/* The account of the calling thread, which is in `wait`. */
void account_give(const waiter *wait, hang_account *result);
/* MPID_Explain_request for each transfer under way; only on `comm`, unless that is NULL. */
void account_explain_transfers(endpoint *home, const MPID_Comm *comm);

#endif
