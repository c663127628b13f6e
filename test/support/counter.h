/* The library's counters, by way of the tool interface. */
#ifndef SLUICE_TEST_COUNTER_H
#define SLUICE_TEST_COUNTER_H

#include "support/check.h"

typedef struct meter {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
} meter;

/* Counts from now on. */
static inline meter meter_start(const char *name)
{
    meter started;
    int provided, index, count;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    CHECK_EQ(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
    MPI_T_pvar_session_create(&started.session);
    MPI_T_pvar_handle_alloc(started.session, index, NULL, &started.handle, &count);
    MPI_T_pvar_start(started.session, started.handle);
    return started;
}

static inline unsigned long long meter_end(meter started)
{
    unsigned long long value;
    CHECK_EQ(MPI_T_pvar_read(started.session, started.handle, &value), MPI_SUCCESS);
    MPI_T_pvar_session_free(&started.session);
    MPI_T_finalize();
    return value;
}

#endif
