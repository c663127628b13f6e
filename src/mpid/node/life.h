/* Whether the node's ranks run, have ended, or have died. */
#ifndef SLUICE_LIFE_H
#define SLUICE_LIFE_H

#include "mpid/node/node.h"

void life_set_phase(life_phase phase);
life_phase life_phase_of(int neighbour);
/* Whether its process has exited before PHASE_ENDED. The answer may be 100 ms old. */
bool life_is_dead(int neighbour);

#endif
