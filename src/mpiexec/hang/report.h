/* The report of a hang, from the answers on the boards. */
#ifndef SLUICE_MPIEXEC_HANG_REPORT_H
#define SLUICE_MPIEXEC_HANG_REPORT_H

void report_print(const char *headline);

#endif
