/* A correct program that looks deadlocked as often as it can. Usage: relay SEED [threads]
 *
 * A baton goes round by ways that the seed chooses, and all ranks but its holder wait. The holder
 * dawdles, or stops the next one in its wait and then hands over, so that all wait at once. Rank 0,
 * the judge where there is no mpiexec, never gets it back, and so keeps asking. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

enum { LEGS = 14, LONG_COUNT = 1 << 18, LONGEST_DELAY_MS = 400, STOP_MS = 1500 };
enum { SMALL, SYNCHRONOUS, LONG, PUT, BROADCAST, WAY_COUNT };

typedef struct leg {
    int number, from, to, way, delay_ms;
    bool stops_next;
    MPI_Comm comm;
} leg;

static int rank, size, children, *pids, *window_word, payload[LONG_COUNT];
static MPI_Win window;

/* The pretend nodes of the tests share their processes' ids. */
static void stop_for_a_while(pid_t stopped)
{
    CHECK(kill(stopped, SIGSTOP) == 0);
    const pid_t child = fork();
    if (child == 0) {
        usleep(STOP_MS * 1000);
        kill(stopped, SIGCONT);
        _exit(0);
    }
    CHECK(child > 0);
    children++;
}

static int count_of(const leg *next)
{
    return next->way == LONG ? LONG_COUNT : 1;
}

static void hand_over(const leg *next)
{
    payload[count_of(next) - 1] = next->number;
    if (next->way == PUT) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next->to, 0, window);
        MPI_Put(payload, 1, MPI_INT, next->to, 0, 1, MPI_INT, window);
        MPI_Win_unlock(next->to, window);
    }
    if (next->way == SYNCHRONOUS)
        MPI_Ssend(payload, 1, MPI_INT, next->to, 0, next->comm);
    else if (next->way == BROADCAST)
        MPI_Bcast(payload, 1, MPI_INT, rank, next->comm);
    else
        MPI_Send(payload, count_of(next), MPI_INT, next->to, 0, next->comm);
}

static void take_over(const leg *next)
{
    if (next->way == BROADCAST)
        MPI_Bcast(payload, 1, MPI_INT, next->from, next->comm);
    else
        MPI_Recv(payload, LONG_COUNT, MPI_INT, next->from, 0, next->comm, MPI_STATUS_IGNORE);
    CHECK_EQ(payload[count_of(next) - 1], next->number);
    if (next->way == PUT) {
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
        CHECK_EQ(*window_word, next->number);
        MPI_Win_unlock(rank, window);
    }
}

static void run_leg(const leg *next)
{
    if (rank == next->from) {
        usleep(next->delay_ms * 1000);
        if (next->stops_next)
            stop_for_a_while(pids[next->to]);
        hand_over(next);
    } else if (rank == next->to || next->way == BROADCAST) {
        take_over(next);
    }
}

static void run_legs(uint64_t seed, MPI_Comm other)
{
    leg next = {.to = 0};
    for (next.number = 1; next.number <= LEGS; next.number++) {
        next.from = next.to;
        while (next.to == next.from || next.to == 0)
            next.to = random_below(&seed, size);
        next.way = random_below(&seed, next.number % 7 == 0 ? WAY_COUNT : BROADCAST);
        next.delay_ms = random_below(&seed, LONGEST_DELAY_MS);
        next.stops_next = next.number % 6 == 0;
        next.comm = random_below(&seed, 2) ? other : MPI_COMM_WORLD;
        run_leg(&next);
    }
}

static void *await_end(void *comm)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, 1, *(MPI_Comm *)comm, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int argc, char **argv)
{
    const bool has_threads = argc > 2;
    const int pid = getpid();
    int provided;
    MPI_Comm other;
    pthread_t listener;
    MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    rank = world_rank();
    size = world_size();
    CHECK(argc > 1 && size > 2);
    pids = allocate(size * sizeof *pids);
    MPI_Allgather(&pid, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window_word, &window);
    if (has_threads)
        CHECK(pthread_create(&listener, NULL, await_end, &other) == 0);

    run_legs(strtoull(argv[1], NULL, 10), other);

    MPI_Win_free(&window);
    while (children-- > 0)
        CHECK(wait(NULL) > 0);
    if (has_threads) {
        MPI_Send(NULL, 0, MPI_INT, rank, 1, other);
        pthread_join(listener, NULL);
    }
    MPI_Comm_free(&other);
    free(pids);
    return MPI_Finalize();
}
