/* A rank dies with a lock, and with an accumulate that its target has yet to serve. The lock's next
 * holder must not see the value change. Files order the steps, since the target stays out of MPI.
 */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "window.h"

enum { TARGET, VICTIM, HEIR };

static void announce(const char *step)
{
    CHECK_EQ(close(open(step, O_CREAT | O_WRONLY, 0600)), 0);
}

static void await(const char *step)
{
    while (access(step, F_OK) != 0)
        usleep(1000);
}

static void die_with_lock(const Window *window)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, window->win);
    await("target_is_away");
    MPI_Accumulate(&(int){1}, 1, MPI_INT, TARGET, window->starts[TARGET], 1, MPI_INT, MPI_SUM,
                   window->win);
    MPI_Win_flush_local(TARGET, window->win);
    announce("accumulate_is_sent");
    raise(SIGKILL);
}

/* Locks of mapped memory never wait for its owner, and yet a loop of them must end. */
static void poll_victim(const Window *mapped)
{
    int error = MPI_SUCCESS;
    MPI_Win_set_errhandler(mapped->win, MPI_ERRORS_RETURN);
    while (error == MPI_SUCCESS && !(error = MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, mapped->win)))
        error = MPI_Win_unlock(VICTIM, mapped->win);
    CHECK_ERROR(error, MPI_ERR_PROC_ABORTED, "rank 1");
}

static void inherit_lock(const Window *window)
{
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, window->win);
    announce("lock_has_passed");
    MPI_Fetch_and_op(NULL, &value, MPI_INT, TARGET, window->starts[TARGET], MPI_NO_OP, window->win);
    MPI_Win_unlock(TARGET, window->win);
    CHECK_EQ(value, 0);
}

int main(void)
{
    MPI_Comm survivors;
    MPI_Init(NULL, NULL);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() == VICTIM, 0, &survivors);
    const Window mapped = window_new(MPI_WIN_FLAVOR_ALLOCATE, sizeof(int));
    const Window window = window_new(MPI_WIN_FLAVOR_CREATE, sizeof(int));
    if (world_rank() == VICTIM)
        die_with_lock(&window);
    if (world_rank() == HEIR) {
        await("accumulate_is_sent");
        poll_victim(&mapped);
        inherit_lock(&window);
    } else {
        announce("target_is_away");
        await("lock_has_passed");
    }
    MPI_Barrier(survivors);
    if (world_rank() == TARGET) {
        CHECK_EQ(*(int *)window.memory, 0);
        fputs("nothing came late\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    pause();
}
