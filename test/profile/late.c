/* late WAY MILLISECONDS: the last rank comes that late, and the others wait for it in that way.
 * Each rank prints when it arrived and when it left, by the clock that they all share. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "support/check.h"

static MPI_Comm comm;
static MPI_Win win;
static MPI_Group everyone;
static int rank, late, value;

static void send_to_all(void)
{
    for (int to = 0; to < late; to++)
        MPI_Send(&value, 1, MPI_INT, to, 0, comm);
}

static void by_allreduce(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm); /* at: allreduce */
}

static void by_nonblocking(void)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* at: nonblocking */
}

/* Only one rank waits for the late one directly. */
static void by_pipeline(void)
{
    if (rank < late)
        MPI_Recv(&value, 1, MPI_INT, rank + 1, 0, comm, MPI_STATUS_IGNORE); /* at: pipeline */
    if (rank > 0)
        MPI_Send(&value, 1, MPI_INT, rank - 1, 0, comm);
}

static void by_spinning(void)
{
    MPI_Request request;
    if (rank == late) {
        send_to_all();
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, late, 0, comm, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* at: spinning */
}

static void by_dozing(void)
{
    if (rank == late) {
        send_to_all();
        return;
    }
    for (int found = 0; !found; usleep(500))
        MPI_Iprobe(late, 0, comm, &found, MPI_STATUS_IGNORE); /* at: dozing */
    MPI_Recv(&value, 1, MPI_INT, late, 0, comm, MPI_STATUS_IGNORE);
}

/* No waiting: the rank works between its tests. */
static void by_working(void)
{
    if (rank == late) {
        send_to_all();
        return;
    }
    for (int found = 0; !found;) {
        struct timespec now, start;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
        do
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        while (now.tv_sec == start.tv_sec && now.tv_nsec < start.tv_nsec + 20000000);
        MPI_Iprobe(late, 0, comm, &found, MPI_STATUS_IGNORE);
    }
    MPI_Recv(&value, 1, MPI_INT, late, 0, comm, MPI_STATUS_IGNORE);
}

static void by_fence(void)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win); /* at: fence */
}

static void by_epoch(void)
{
    MPI_Win_start(everyone, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win); /* at: epoch */
}

/* The late rank has held the lock since before the barrier. */
static void by_lock(void)
{
    if (rank < late) {
        MPI_Win_lock(MPI_LOCK_SHARED, late, 0, win);
        MPI_Get(&value, 1, MPI_INT, late, 0, 1, MPI_INT, win);
    }
    MPI_Win_unlock(late, win);
}

static void *in_thread(void *unused)
{
    MPI_Barrier(comm); /* at: thread */
    return unused;
}

static void by_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void by_session(void)
{
    MPI_Bcast(&value, 1, MPI_INT, late, comm); /* at: session */
}

static const struct {
    const char *name;
    void (*wait)(void);
} ways[] = {{"allreduce", by_allreduce},
            {"nonblocking", by_nonblocking},
            {"pipeline", by_pipeline},
            {"spinning", by_spinning},
            {"dozing", by_dozing},
            {"working", by_working},
            {"fence", by_fence},
            {"epoch", by_epoch},
            {"thread", by_thread},
            {"session", by_session},
            {"lock", by_lock}};

static void wait_in_way(const char *way, int milliseconds)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &late);
    late--;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, comm, &win);
    if (strcmp(way, "epoch") == 0)
        MPI_Win_post(everyone, 0, win);
    if (strcmp(way, "lock") == 0 && rank == late)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, late, 0, win);
    MPI_Barrier(comm);
    MPI_Pcontrol(1);
    if (rank == late)
        usleep((useconds_t)milliseconds * 1000);
    const double arrived = MPI_Wtime();
    for (int i = 0; i < COUNT_OF(ways); i++)
        if (strcmp(way, ways[i].name) == 0)
            ways[i].wait();
    const double left = MPI_Wtime();
    MPI_Pcontrol(0);
    printf("%d %.6f %.6f\n", rank, arrived, left);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    const bool has_world = strcmp(argv[1], "session") != 0;
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Pcontrol(0);
    if (has_world) {
        const bool has_threads = strcmp(argv[1], "thread") == 0;
        MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &value);
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_group(comm, &everyone);
    } else {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
        MPI_Comm_create_from_group(everyone, "late", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    }
    wait_in_way(argv[1], atoi(argv[2]));
    MPI_Group_free(&everyone);
    MPI_Comm_free(&comm);
    return has_world ? MPI_Finalize() : MPI_Session_finalize(&session);
}
