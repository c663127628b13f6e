/* The profile as people read it: at most 24 lines of 100 columns, for any job. */
#ifndef SLUICE_PROFILE_SCREEN_H
#define SLUICE_PROFILE_SCREEN_H

#include <stdio.h>

#include "profile/summary.h"

/* `speaker` starts the first line. */
void screen_print(FILE *out, const job_summary *job, const char *speaker);

#endif
