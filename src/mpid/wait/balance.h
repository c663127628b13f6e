/* Spreading the ranks of a crowded node over its CPUs. */
#ifndef SLUICE_BALANCE_H
#define SLUICE_BALANCE_H

#include <stdint.h>

/* Tells how long this rank has had its CPU since it last gave it up. That may move it to another.
 */
void balance_note_turn(uint64_t turn_ns, uint64_t now);

#endif
