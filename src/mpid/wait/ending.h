/* How and where this process fails: told on its board, or under another launcher printed. */
#ifndef SLUICE_ENDING_H
#define SLUICE_ENDING_H

#include <stddef.h>

/* Notes from now on whether a peer has died first, and handles the signals of a crash, unless the
 * program, its language or a sanitizer does. */
void ending_watch(void);
/* For the thread that aborts. Adds the place to `message` if there is no mpiexec to print it. */
void ending_note_abort(char *message, size_t size);

#endif
