/* Says, for the report of a hang, which ranks a collective waits for. */
#ifndef SLUICE_COLL_EXPLAIN_H
#define SLUICE_COLL_EXPLAIN_H

/* Of an Arena in which the communicator's latest collective waits. */
void explain_arena(void *arena);
/* Of a Schedule that has stopped at a step. */
void explain_schedule(void *schedule);

#endif
