/* Threads on different communicators take no common lock. One thread is stopped inside MPI, with
 * its lock, by a fault on its buffer. Another makes its calls meanwhile, or else the test hangs. */
// test: ranks=1,2 timeout=20 unchecked
// test: ranks=2 timeout=20 unchecked abis=mpich layouts=shm env=SLUICE_TRACE=t.json
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/check.h"

enum { ROUNDS = 200 };

static sem_t is_stopped, may_go_on;
static int *trap;
static MPI_Comm stopped, own;
static MPI_Datatype strided;
static MPI_Request persistent[2], collectives[2];
static const int zeros[2], ones[] = {1, 1};
static int rank, peer, out[3], in[3];

static void stop_here(int signal_number)
{
    (void)signal_number;
    sem_post(&is_stopped);
    while (sem_wait(&may_go_on) != 0)
        continue;
    mprotect(trap, sizeof *trap, PROT_READ);
}

static void *send_from_trap(void *unused)
{
    int value = 1;
    MPI_Sendrecv(trap, 1, MPI_INT, rank, 0, &value, 1, MPI_INT, rank, 0, stopped,
                 MPI_STATUS_IGNORE);
    CHECK_EQ(value, 0);
    return unused;
}

/* A long wait takes the whole lock, so waits begin only once they are over. */
static void complete(MPI_Request requests[2])
{
    for (int is_done = false; !is_done;)
        MPI_Request_get_status_all(2, requests, &is_done, MPI_STATUSES_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void communicate(int round)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    int count;
    out[0] = out[2] = round;
    MPI_Irecv(in, 1, strided, peer, 0, own, &requests[0]);
    MPI_Issend(out, 1, strided, peer, 0, own, &requests[1]);
    complete(requests);
    CHECK(in[0] == round && in[2] == round);

    MPI_Startall(2, persistent);
    complete(persistent);

    MPI_Isend(out, 1, MPI_INT, peer, 2, own, &requests[1]);
    for (int found = false; !found;)
        MPI_Improbe(peer, 2, own, &found, &message, &status);
    MPI_Imrecv(&in[1], 1, MPI_INT, &message, &requests[0]);
    complete(requests);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == 1 && in[1] == round);
}

/* Each pair has one that goes through shared memory, if there is any, and one by messages. */
static void run_collectives(void)
{
    MPI_Request requests[2];
    MPI_Iallreduce(&rank, &in[0], 1, MPI_INT, MPI_SUM, own, &requests[0]);
    MPI_Iscatterv(&rank, ones, zeros, MPI_INT, &in[1], 1, MPI_INT, 0, own, &requests[1]);
    complete(requests);
    CHECK(in[0] == world_size() - 1 && in[1] == 0);
    in[0] = in[1] = -1;
    MPI_Startall(2, collectives);
    complete(collectives);
    CHECK(in[0] == world_size() - 1 && in[1] == 0);
}

static void prepare_collectives(void)
{
    for (int i = 0; i < 32; i++) /* the last gives it an arena */
        MPI_Barrier(own);
    MPI_Allreduce_init(&rank, &in[0], 1, MPI_INT, MPI_SUM, own, MPI_INFO_NULL, &collectives[0]);
    MPI_Scatterv_init(&rank, ones, zeros, MPI_INT, &in[1], 1, MPI_INT, 0, own, MPI_INFO_NULL,
                      &collectives[1]);
}

/* Long enough for the checks that a loop of tests makes for hangs. */
static void poll_in_vain(void)
{
    int found = false;
    for (const double end = MPI_Wtime() + 0.5; !found && MPI_Wtime() < end;)
        MPI_Iprobe(peer, 3, own, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}

static void ask(void)
{
    int answer, flag, position = 0, *bound;
    MPI_Initialized(&flag);
    MPI_Comm_rank(stopped, &answer);
    CHECK(flag && answer == rank);
    MPI_Type_size(strided, &answer);
    MPI_Pack(out, 1, strided, in, sizeof in, &position, own);
    CHECK_EQ(position, answer);
    MPI_Comm_get_attr(own, MPI_TAG_UB, &bound, &flag);
    CHECK(flag && *bound > 0);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    rank = world_rank(), peer = world_size() - 1 - rank;
    MPI_Comm_dup(MPI_COMM_WORLD, &stopped);
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    prepare_collectives();
    MPI_Recv_init(in, 1, MPI_INT, peer, 1, own, &persistent[0]);
    MPI_Send_init(out, 1, MPI_INT, peer, 1, own, &persistent[1]);
    for (int round = 0; round < ROUNDS; round++) /* making links takes the whole lock */
        communicate(round);

    pthread_t thread;
    trap = mmap(NULL, sizeof *trap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(trap != MAP_FAILED);
    CHECK_EQ(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stop_here}, NULL), 0);
    CHECK(sem_init(&is_stopped, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    CHECK_EQ(pthread_create(&thread, NULL, send_from_trap, NULL), 0);
    CHECK_EQ(sem_wait(&is_stopped), 0);
    for (int round = 0; round < ROUNDS; round++) {
        communicate(round);
        ask();
        run_collectives();
    }
    poll_in_vain();
    sem_post(&may_go_on);
    pthread_join(thread, NULL);

    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    MPI_Request_free(&collectives[0]);
    MPI_Request_free(&collectives[1]);
    MPI_Type_free(&strided);
    MPI_Comm_free(&stopped);
    MPI_Comm_free(&own);
    return MPI_Finalize();
}
