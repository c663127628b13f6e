/* The memory in which the first job's ranks keep their sheets, under --profile or --trace. */
#ifndef SLUICE_MPIEXEC_SHEETS_H
#define SLUICE_MPIEXEC_SHEETS_H

#include "mpiexec/job/job.h"

/* If none is to be had, the ranks report for themselves, as under another launcher. */
void sheets_prepare(const job *first);
/* The variable that tells a rank of it, if any. */
void sheets_add_variable(const rank *starting, strings *variables);
/* Notes that the ranks have ended, which ends the time of those that had not stopped MPI. */
void sheets_stop_clock(void);
/* Prints the profile and writes the trace. Returns whether all went well. */
bool sheets_report(void);

#endif
