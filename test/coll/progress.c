// Collectives go on while their ranks do other things: sleep, wait for messages, free what the
// call was given, or run other collectives from other threads.
// test: ranks=3 layouts=shm,mixed
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow
#include <pthread.h>
#include <time.h>

#include "forms.h"

enum { LENGTH = 100000, THREADS = 3 };

static void nap(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static MPI_Comm new_comm(bool is_busy)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (is_busy)
        make_busy(comm);
    return comm;
}

/* Each rank in turn comes so late that the others have gone to sleep. */
static void barrier_waits_for_all(MPI_Comm comm)
{
    for (int late = 0; late < world_size(); late++) {
        Call call = {.form = late % FORMS};
        if (world_rank() == late)
            nap(15);
        double came = MPI_Wtime();
        complete(&call, CALL_WITH(&call, Barrier, Ibarrier, , comm));
        const double left = MPI_Wtime();
        MPI_Bcast(&came, 1, MPI_DOUBLE, late, comm);
        CHECK(left >= came);
    }
}

static void add_pairs(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < 2 * *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

/* Rank 0 only waits for a message that is sent once the reduction is over on another rank. */
static void moves_on_in_the_background(MPI_Comm comm)
{
    int *values = allocate(LENGTH * sizeof *values);
    for (int i = 0; i < LENGTH; i++)
        values[i] = i;
    MPI_Datatype pair;
    MPI_Op op;
    MPI_Request request;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Op_create(add_pairs, true, &op);
    MPI_Iallreduce(MPI_IN_PLACE, values, LENGTH / 2, pair, op, comm, &request);
    MPI_Type_free(&pair);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);

    if (world_rank() == 0)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world_rank() == 2)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; i < LENGTH; i++)
        CHECK_EQ(values[i], i * world_size());
    free(values);
}

/* Far more are under way than an arena has room for, and they are awaited last first. */
static void many_at_once(MPI_Comm comm)
{
    int values[200];
    MPI_Request requests[COUNT_OF(values)];
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = 10 * i + world_rank();
        MPI_Ibcast(&values[i], 1, MPI_INT, i / 50 % world_size(), comm, &requests[i]);
    }
    for (int i = COUNT_OF(values) - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQ(values[i], 10 * i + i / 50 % world_size());
    }
}

/* The standard asks for one order on all ranks, but mpi4py's Iagree relies on this. */
static void passes_a_barrier(void)
{
    MPI_Comm comm = new_comm(false);
    MPI_Request request;
    int sum = world_rank();
    if (world_rank() > 0)
        MPI_Barrier(comm);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    if (world_rank() == 0)
        MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(sum, world_size() * (world_size() - 1) / 2);
    MPI_Comm_free(&comm);
}

static void *sum_often(void *comm)
{
    for (int i = 0; i < 100; i++) {
        Call call = {.form = i % 2 ? BLOCKING : NONBLOCKING};
        int sum;
        complete(&call, CALL(&call, Allreduce, Iallreduce, &i, &sum, 1, MPI_INT, MPI_SUM,
                             *(MPI_Comm *)comm));
        CHECK_EQ(sum, i * world_size());
    }
    return NULL;
}

static void threads_side_by_side(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        comms[i] = new_comm(false);
        CHECK(pthread_create(&threads[i], NULL, sum_often, &comms[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        MPI_Comm comm = new_comm(is_busy);
        barrier_waits_for_all(comm);
        many_at_once(comm);
        moves_on_in_the_background(comm);
    }
    passes_a_barrier();
    if (provided == MPI_THREAD_MULTIPLE)
        threads_side_by_side();
    return MPI_Finalize();
}
