/* Threads that send, receive, make communicators and reduce at once, beside threads that stay
 * blocked in MPI all the while and are then released by another thread of their own process. */
// test: ranks=2,3
// test: ranks=2 env=SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0 abis=mpich
#include <pthread.h>

#include "support/pattern.h"

enum { WORKERS = 3, ROUNDS = 40, LARGEST = 300000 };

static MPI_Comm comms[WORKERS];
static MPI_Request generalized;

static void exchange(MPI_Comm comm, int round, char *out, char *in)
{
    const int rank = world_rank(), size = world_size(), left = (rank + size - 1) % size;
    const int length = LARGEST >> round % 16;
    MPI_Request request;
    MPI_Message message;
    pattern_fill(out, length, rank + round);
    MPI_Issend(out, length, MPI_BYTE, (rank + 1) % size, round, comm, &request);
    MPI_Mprobe(MPI_ANY_SOURCE, round, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    pattern_check(in, length, left + round);
}

static void *work(void *comm)
{
    char *out = allocate(LARGEST), *in = allocate(LARGEST);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm copy;
        int sum;
        MPI_Comm_dup(*(MPI_Comm *)comm, &copy);
        exchange(copy, round, out, in);
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, round % 2 ? copy : *(MPI_Comm *)comm);
        CHECK_EQ(sum, round * world_size());
        MPI_Comm_free(&copy);
    }
    free(out);
    free(in);
    return NULL;
}

static void *block_in_receive(void *value)
{
    MPI_Recv(value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return NULL;
}

static void *block_in_wait(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static int query(void *state, MPI_Status *status)
{
    return MPI_Status_set_cancelled(status, state != NULL);
}

int main(void)
{
    pthread_t workers[WORKERS], blocked[2];
    int provided, value = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    MPI_Grequest_start(query, NULL, NULL, NULL, &generalized);
    MPI_Request awaited = generalized;
    CHECK(pthread_create(&blocked[0], NULL, block_in_receive, &value) == 0);
    CHECK(pthread_create(&blocked[1], NULL, block_in_wait, &awaited) == 0);
    for (int i = 0; i < WORKERS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        CHECK(pthread_create(&workers[i], NULL, work, &comms[i]) == 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Ssend(&(int){5}, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    pthread_join(blocked[0], NULL);
    MPI_Grequest_complete(generalized);
    pthread_join(blocked[1], NULL);
    CHECK(value == 5 && awaited == MPI_REQUEST_NULL);
    return MPI_Finalize();
}
