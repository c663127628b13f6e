/* Threads make communicators and run every collective on them, in every form, all at once and with
 * the same datatypes and operations. */
// test: ranks=3 layouts=shm,mixed abis=mpich timeout=180
// test: ranks=2 layouts=shm,ucx abis=mpich env=SLUICE_PROGRESS_THREAD=1 timeout=180
#include <pthread.h>

#include "coll/every.h"

enum { THREADS = 3, ROUNDS = 3 };
static MPI_Comm worlds[THREADS];

static void *work(void *argument)
{
    const MPI_Comm *world = argument;
    try_every_collective(*world, ROUNDS, (uint64_t)(world - worlds));
    return NULL;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    make_types_and_operations();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &worlds[i]);
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &worlds[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&worlds[i]);
    }
    free_types_and_operations();
    return MPI_Finalize();
}
