/* Telling that a rank sleeps, without a clock. A thread that sleeps makes a voluntary context
 * switch, and one that spins or yields makes none, however busy the machine is. */
#ifndef SLUICE_TEST_ASLEEP_H
#define SLUICE_TEST_ASLEEP_H

#include <sys/resource.h>

#include "support/check.h"

static inline long voluntary_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static inline bool is_asleep(int pid)
{
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1 && fclose(file) == 0);
    return state == 'S';
}

#endif
