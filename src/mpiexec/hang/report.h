/* The report of a hang, from the answers on the boards. */
#ifndef SLUICE_MPIEXEC_HANG_REPORT_H
#define SLUICE_MPIEXEC_HANG_REPORT_H

#include <stdio.h>

#include "wire/hang_board.h"

/* With the accounts that were given for that question. A verdict says that nothing moves. */
void report_print(const char *headline, uint32_t question, bool is_verdict);
/* Where a rank crashed or met a fatal error; nothing if it has not said. */
void report_print_ending(FILE *out, const hang_ending *ending);

#endif
