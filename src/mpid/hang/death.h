#ifndef SLUICE_DEATH_H
#define SLUICE_DEATH_H

/* For a rank that has had nothing to do for a while: notes the failure of any dead neighbours. */
void death_look(void);

#endif
