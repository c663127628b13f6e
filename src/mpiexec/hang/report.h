/* The report of a hang, from the answers on the boards. */
#ifndef SLUICE_MPIEXEC_HANG_REPORT_H
#define SLUICE_MPIEXEC_HANG_REPORT_H

#include <stdio.h>

#include "wire/hang_board.h"

void report_print(const char *headline);
/* Where a rank crashed or met a fatal error; nothing if it has not said. */
void report_print_ending(FILE *out, const hang_ending *ending);

#endif
