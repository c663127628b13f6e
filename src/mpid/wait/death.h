/* Looking for processes that have died. Channels report their own peers' deaths. */
#ifndef SLUICE_DEATH_H
#define SLUICE_DEATH_H

/* Fails the neighbours that have died, in the endpoints that this thread holds. */
void death_look(void);

/* Under the whole lock. If the launcher is gone, fails the operations that can then never end. */
void death_look_for_launcher(void);
/* After a spawn: the launcher's ending of spawned jobs is news again. */
void death_note_spawn(void);

#endif
