/* A layer that knows nothing of endpoints: its threads put MPID_Lock around their calls, and that
 * one lock also guards the layer's own data, in callbacks too. */
#include <pthread.h>
#include <sched.h>

#include "device/device.h"
#include "support/pattern.h"

enum { THREADS = 4, ROUNDS = 60, LONG = 100000 };

static MPID_Comm world, comms[THREADS];
static int threads_inside, callbacks; /* guarded by MPID_Lock */

/* Gives the CPU away while the lock is held, so that any other thread that could come in does. */
static void check_alone(void)
{
    CHECK_EQ(threads_inside++, 0);
    sched_yield();
    CHECK_EQ(--threads_inside, 0);
}

static void on_sent(MPID_Request *request)
{
    CHECK_EQ(request->status.error, MPID_SUCCESS);
    check_alone();
    callbacks++;
    free(request);
}

/* Lets go of a lock that is held twice, and gets it back as deep as it was. */
static void step_outside(void)
{
    MPID_Lock();
    const int depth = MPID_Lock_suspend();
    sched_yield();
    MPID_Lock_resume(depth);
    MPID_Unlock();
    check_alone();
}

static void exchange(MPID_Comm *comm, int tag, char *out, char *in, size_t length)
{
    const int other = !MPIR_Process.rank;
    const MPID_Data sent = MPID_Data_host(out, length), received = MPID_Data_host(in, length);
    MPID_Request *request = allocate(sizeof *request);
    MPID_Status status;
    MPID_Lock();
    MPID_Isend(&sent, other, tag, comm, MPID_SEND_STANDARD, request);
    MPID_Request_notify(request, on_sent);
    step_outside();
    CHECK_EQ(MPID_Recv(&received, other, tag, comm, &status), MPID_SUCCESS);
    check_alone();
    MPID_Unlock();
}

static char outgoing[THREADS][LONG], incoming[THREADS][LONG];

/* Each thread uses its own communicator and the world in turn. */
static void *run(void *own)
{
    const int number = (int)((MPID_Comm *)own - comms);
    pattern_fill(outgoing[number], LONG, (unsigned)number);
    for (int round = 0; round < ROUNDS; round++) {
        const size_t length = round % 3 == 0 ? LONG : 8;
        memset(incoming[number], 0, length);
        exchange(round % 2 ? own : &world, number, outgoing[number], incoming[number], length);
        pattern_check(incoming[number], length, (unsigned)number);
    }
    return NULL;
}

static bool all_are_sent(void *unused)
{
    (void)unused;
    return callbacks == THREADS * ROUNDS;
}

static void duplicate_world(MPID_Comm *copy)
{
    uint64_t context = MPID_Context_new();
    const MPID_Data data = MPID_Data_host(&context, sizeof context);
    MPID_Status status;
    CHECK_EQ(world.rank == 0 ? MPID_Send(&data, 1, 0, &world)
                             : MPID_Recv(&data, 0, 0, &world, &status),
             MPID_SUCCESS);
    MPID_Comm_init(copy, context, world.rank, world.remote_size, world.peers);
}

int main(void)
{
    pthread_t threads[THREADS];
    MPID_Lock_always();
    MPID_Threads_enable();
    start_world(&world);
    for (int i = 0; i < THREADS; i++)
        duplicate_world(&comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, run, &comms[i]), 0);
    CHECK_EQ(MPID_Wait_until(all_are_sent, NULL, NULL), MPID_SUCCESS);
    MPID_Unlock_always();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPID_Lock();
    for (int i = 0; i < THREADS; i++)
        MPID_Comm_destroy(&comms[i]);
    end_world(&world);
    MPID_Unlock();
    return 0;
}
