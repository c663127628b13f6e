/* Signals between ranks that do not go through MPI: files in the test's own folder. */
#ifndef SLUICE_TEST_SIGNAL_FILE_H
#define SLUICE_TEST_SIGNAL_FILE_H

#include <unistd.h>

#include "support/check.h"

static inline void signal_give(const char *name)
{
    FILE *file = fopen(name, "w");
    CHECK(file != NULL && fclose(file) == 0);
}

/* Waits outside MPI, for as long as the test's timeout allows. */
static inline void signal_await(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(500);
}

#endif
