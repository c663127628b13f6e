/* Puts into words what a thread waits for. */
#ifndef SLUICE_ACCOUNT_H
#define SLUICE_ACCOUNT_H

#include "mpid/wait/sleep.h"
#include "wire/hang_board.h"

/* The account of the calling thread, which is in `wait`. */
void account_give(const waiter *wait, hang_account *result);

#endif
