/* Keeps neighbouring ranks of a crowded node on the same CPU. */
#ifndef SLUICE_BALANCE_H
#define SLUICE_BALANCE_H

#include <stdint.h>

/* When balance_go_home is next due. Only a process without threads writes it. */
extern uint64_t balance_due_at;

/* For a rank that has just yielded. It may move to another CPU. */
void balance_go_home(uint64_t now);

#endif
