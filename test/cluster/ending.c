/* The legal ways to end. Usage: ending MODEL WAY. All ranks but 0 end in that way; once they are
 * gone, and the launcher has had a moment to kill it, rank 0 prints its result. */
// test: ranks=3 abis=mpich layouts=ucx args=wildcard,exec
// test: ranks=3 abis=mpich layouts=ucx args=world,early_handler
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/check.h"

static const char *model, *way;
static MPI_Session session;
static MPI_Comm comm = MPI_COMM_WORLD;
static int rank, size;

static bool is(const char *given, const char *wanted)
{
    return strcmp(given, wanted) == 0;
}

static void start(bool as_world)
{
    if (as_world) {
        MPI_Init(NULL, NULL);
    } else {
        MPI_Group group;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Group_free(&group);
    }
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int step = 1; step < size; step++) {
        int got, from = (rank + size - step) % size;
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % size, 0, &got, 1, MPI_INT, from, 0, comm,
                     MPI_STATUS_IGNORE);
        CHECK_EQ(got, from);
    }
}

static void stop(void)
{
    if (comm == MPI_COMM_WORLD) {
        MPI_Finalize();
    } else {
        MPI_Comm_free(&comm);
        MPI_Session_finalize(&session);
    }
}

/* A rank holds a lock until it ends, or runs another program. */
static int open_lock(int owner)
{
    char name[32];
    snprintf(name, sizeof name, "alive.%d", owner);
    return open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* A peer may wait at its exit for our answer, so we poll meanwhile. */
static void outlive_last_rank(void)
{
    MPI_Request request;
    int value = 0, done, lock = open_lock(size - 1);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &request);
    for (int polls = 0; polls < 100; polls += flock(lock, LOCK_SH | LOCK_NB) == 0, usleep(1000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(&size, 1, MPI_INT, 0, 1, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(value, size);
}

static void finish(void)
{
    if (rank == 0 && is(model, "wildcard"))
        outlive_last_rank();
    stop();
    if (rank == 0) {
        /* Under our mpiexec a rank that has ended a session waits for us in exit. */
        for (int other = 1; other < size && (is(model, "world") || way[0] == '_'); other++)
            flock(open_lock(other), LOCK_SH);
        usleep(200000);
        printf("result of %d ranks\n", size);
        fflush(stdout);
    }
}

/* It runs after all exit handlers. Scripts build this whole file as a library, and then it runs
 * when that of a global object in a C++ library would. */
__attribute__((destructor)) static void finish_last(void)
{
    if (is(way, "destructor"))
        finish();
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    model = argv[1], way = argv[2];
    if (is(way, "early_handler"))
        atexit(finish);
    if (is(model, "again")) {
        start(true), stop();
        start(false), stop();
    }
    start(is(model, "world"));
    CHECK(flock(open_lock(rank), LOCK_EX) == 0);
    MPI_Barrier(comm);
    if (is(way, "crash") && rank == size - 1)
        raise(SIGKILL);
    if (is(way, "crash"))
        pause();
    if (is(way, "handler"))
        atexit(finish);
    else if (!is(way, "early_handler") && !is(way, "destructor"))
        finish();
    if (is(way, "_exit"))
        _exit(0);
    if (is(way, "exec"))
        execlp("true", "true", NULL);
    return 0;
}
