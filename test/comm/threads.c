/* Threads make communicators at the same time, each from its own, and none holds up another. */
// test: ranks=3 layouts=shm,mixed
#include <pthread.h>

#include "comm/members.h"

enum { THREADS = 3, ROUNDS = 12 };
static MPI_Comm parents[THREADS];

static void *construct(void *argument)
{
    const int thread = (int)(intptr_t)argument;
    int is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    MPI_Group group = group_of_world_ranks(3, (int[]){0, 1, 2});
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Request request = MPI_REQUEST_NULL;
        if (round % 4 == 0)
            MPI_Comm_dup(parents[thread], &comm);
        else if (round % 4 == 1)
            MPI_Comm_idup(parents[thread], &comm, &request);
        else if (round % 4 == 2)
            MPI_Comm_split(parents[thread], 0, 0, &comm);
        else
            MPI_Comm_create_group(MPI_COMM_WORLD, group, thread, &comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        const int base = 100 * thread;
        check_peers(comm, base + world_rank(), 3, (int[]){base, base + 1, base + 2});
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&group);
    return NULL;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
        CHECK_EQ(pthread_create(&threads[i], NULL, construct, (void *)i), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
    return MPI_Finalize();
}
