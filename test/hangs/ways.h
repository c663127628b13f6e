/* A program of several ways to wait, of which its argument names one. */
#ifndef SLUICE_TEST_WAYS_H
#define SLUICE_TEST_WAYS_H

#include <pthread.h>

#include "support/check.h"

typedef struct way {
    const char *name;
    void (*run)(void);
    bool is_threaded;
} way;

#define WAY(run, is_threaded)  \
    {                          \
#run, run, is_threaded \
    }

static int rank, size;

static inline void receive(int source, int tag)
{
    MPI_Recv(NULL, 0, MPI_INT, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
}

static inline void send_to(int dest, int tag)
{
    MPI_Send(NULL, 0, MPI_INT, dest, tag, MPI_COMM_WORLD);
}

static inline pthread_t start_thread(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static inline const way *find_way(const way *ways, const char *name)
{
    while (strcmp(ways->name, name) != 0)
        ways++;
    return ways;
}

static inline void run_way(const way *chosen)
{
    int provided;
    MPI_Init_thread(NULL, NULL, chosen->is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &provided);
    rank = world_rank();
    size = world_size();
    chosen->run();
    MPI_Finalize();
}

#endif
