/* Watches for a deadlock, and reports on request what the ranks are doing. */
#ifndef SLUICE_MPIEXEC_WATCH_H
#define SLUICE_MPIEXEC_WATCH_H

#include <stdbool.h>

/* Takes the next step, and has the loop wait for the one after. Returns whether the job is to be
 * ended for a deadlock, which it has reported. */
bool hang_watch(void);

/* Starts a report, which hang_watch prints when the ranks have answered or had their time. */
void hang_request_report(void);
bool hang_report_is_pending(void);

#endif
