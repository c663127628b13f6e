/* Turns addresses into source lines, with one run of addr2line for each file. */
#ifndef SLUICE_MPIEXEC_SOURCE_H
#define SLUICE_MPIEXEC_SOURCE_H

#include <stdio.h>

#include "wire/hang_board.h"

/* Note all frames first. They must live until source_forget. */
void source_note(const hang_frame *frames, int count);
/* Prints a line for each of a thread's frames. */
void source_print(FILE *out, const hang_frame *frames, int count);
void source_forget(void);

#endif
