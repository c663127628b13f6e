/* A neighbour that lives, or that has ended MPI before its exit, is never taken for dead: it keeps
 * its lock, and a receive from any source goes on waiting. */
// test: ranks=3 layouts=shm unsanitized
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

enum { WAITER, HOLDER, LEAVER };
/* Enough for the waiter to look for deaths a few times. */
enum { PAUSE_US = 300000 };

static pthread_t first_thread;
static int rank;

static MPI_Comm begin_session(MPI_Session *session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "living", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    return comm;
}

static void end_session(MPI_Session *session, MPI_Comm *comm)
{
    MPI_Comm_free(comm);
    MPI_Session_finalize(session);
}

static void outlive_a_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK_EQ(waitpid(child, NULL, 0), child);
}

static void keep_lock(MPI_Comm comm)
{
    int *cell;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, comm, &cell, &win);
    *cell = 0;
    if (rank == HOLDER)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WAITER, 0, win);
    MPI_Barrier(comm);
    if (rank == HOLDER) {
        outlive_a_child();
        usleep(PAUSE_US);
        MPI_Put(&(int){1}, 1, MPI_INT, WAITER, 0, 1, MPI_INT, win);
        MPI_Win_unlock(WAITER, win);
    } else if (rank == WAITER) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WAITER, 0, win);
        CHECK_EQ(*cell, 1);
        MPI_Win_unlock(WAITER, win);
    }
    MPI_Win_free(&win);
}

/* The kernel shows a process whose first thread has ended as a zombie. */
static void *outlive_first_thread(void *unused)
{
    (void)unused;
    MPI_Session session;
    MPI_Comm comm = begin_session(&session);
    end_session(&session, &comm);
    if (rank == HOLDER)
        usleep(PAUSE_US);
    comm = begin_session(&session);
    pthread_cancel(first_thread);
    pthread_join(first_thread, NULL);
    keep_lock(comm);
    if (rank == HOLDER) {
        usleep(PAUSE_US);
        MPI_Send(NULL, 0, MPI_INT, WAITER, 0, comm);
    } else if (rank == WAITER) {
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    }
    end_session(&session, &comm);
    exit(0);
}

int main(void)
{
    pthread_t second;
    first_thread = pthread_self();
    CHECK_EQ(pthread_create(&second, NULL, outlive_first_thread, NULL), 0);
    for (;;)
        pause();
}
