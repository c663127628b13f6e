/* One of four ranks dies with locks of rank 0 in its hands: while it is "queued" for one more, or
 * while it is "updating" a value. If all is as it should be, the others say so and end the job.
 *
 *     dead_rank VICTIM HOW FLAVOR */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "window.h"

enum { HELD_ALONE, HELD_SHARED, QUEUED_FOR, UPDATED, LOCKED, FENCED, POSTED, WINDOWS };
enum { ROUNDS = 20 };

static Window windows[WINDOWS];
static int victim;
static MPI_Comm survivors;

#define CHECK_LOST(call) CHECK_ERROR(call, MPI_ERR_PROC_ABORTED, "")
#define CHECK_WORKS(call) CHECK_EQ(call, MPI_SUCCESS)
#define CELL(window, rank) rank, (window)->starts[rank], 1, MPI_INT

static void die(int signal_number)
{
    (void)signal_number;
    raise(SIGKILL);
}

static void meet_fate(const char *how)
{
    signal(SIGALRM, die);
    signal(SIGSEGV, die);
    if (strcmp(how, "queued") == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, windows[QUEUED_FOR].win);
    } else {
        void *unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MPI_Accumulate(unreadable, 1, MPI_INT, CELL(&windows[UPDATED], 0), MPI_SUM,
                       windows[UPDATED].win);
    }
    FAIL("the victim lives");
}

static void check_total(const Window *window)
{
    CHECK_WORKS(MPI_Barrier(survivors));
    if (world_rank() == 0)
        CHECK_EQ(*(int *)window->memory, ROUNDS * (world_size() - 1));
}

/* Only a lock that still excludes makes this add up. */
static void count_under_lock(const Window *window)
{
    for (int round = 0, value; round < ROUNDS; round++) {
        CHECK_WORKS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win));
        MPI_Get(&value, 1, MPI_INT, CELL(window, 0), window->win);
        CHECK_WORKS(MPI_Win_flush(0, window->win));
        value++;
        sched_yield();
        MPI_Put(&value, 1, MPI_INT, CELL(window, 0), window->win);
        CHECK_WORKS(MPI_Win_unlock(0, window->win));
    }
    check_total(window);
    /* Readers still share it. */
    CHECK_WORKS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win));
    CHECK_WORKS(MPI_Barrier(survivors));
    CHECK_WORKS(MPI_Win_unlock(0, window->win));
}

static void count_atomically(const Window *window)
{
    for (int round = 0; round < ROUNDS; round++)
        MPI_Accumulate(&(int){1}, 1, MPI_INT, CELL(window, 0), MPI_SUM, window->win);
    CHECK_WORKS(MPI_Win_flush_all(window->win));
    check_total(window);
}

static void access_the_dead(const Window *window)
{
    int error = MPI_SUCCESS;
    while (error == MPI_SUCCESS) {
        MPI_Accumulate(&(int){1}, 1, MPI_INT, CELL(window, victim), MPI_SUM, window->win);
        error = MPI_Win_flush(victim, window->win);
    }
    CHECK_LOST(error);
    CHECK_LOST(MPI_Win_flush(victim, window->win));
    CHECK_LOST(MPI_Win_unlock_all(window->win));
    CHECK_LOST(MPI_Win_lock(MPI_LOCK_SHARED, victim, 0, window->win));
    CHECK_LOST(MPI_Win_lock_all(0, window->win));
}

static MPI_Group group_of(int count, const int ranks[])
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    return group;
}

/* Rank 2 depends on the victim only through rank 0. Afterwards the two can go on without it. */
static void post_and_start(MPI_Win win)
{
    CHECK_WORKS(MPI_Win_post(group_of(1, &victim), 0, win));
    CHECK_LOST(MPI_Win_wait(win));
    if (world_rank() == 0) {
        CHECK_LOST(MPI_Win_start(group_of(2, (int[]){victim, 2}), 0, win));
        CHECK_WORKS(MPI_Win_start(group_of(1, (int[]){2}), 0, win));
        CHECK_WORKS(MPI_Win_complete(win));
    } else if (world_rank() == 2) {
        CHECK_WORKS(MPI_Win_post(group_of(1, (int[]){0}), 0, win));
        CHECK_LOST(MPI_Win_wait(win));
        CHECK_WORKS(MPI_Win_post(group_of(1, (int[]){0}), 0, win));
        CHECK_WORKS(MPI_Win_wait(win));
    }
}

static void survive(void)
{
    CHECK_LOST(MPI_Win_fence(0, windows[FENCED].win));
    count_under_lock(&windows[HELD_ALONE]);
    count_under_lock(&windows[HELD_SHARED]);
    if (world_rank() == 0)
        CHECK_WORKS(MPI_Win_unlock(0, windows[QUEUED_FOR].win));
    count_under_lock(&windows[QUEUED_FOR]);
    count_atomically(&windows[UPDATED]);
    access_the_dead(&windows[LOCKED]);
    post_and_start(windows[POSTED].win);
    CHECK_LOST(MPI_Win_fence(0, windows[FENCED].win));
    CHECK_LOST(MPI_Win_free(&windows[FENCED].win));
    CHECK_LOST(MPI_Win_free(&windows[HELD_ALONE].win));
    CHECK_WORKS(MPI_Barrier(survivors));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    victim = atoi(argv[1]);
    const bool is_victim = world_rank() == victim;
    MPI_Comm_split(MPI_COMM_WORLD, is_victim, 0, &survivors);
    for (Window *window = windows; window < windows + WINDOWS; window++) {
        *window = window_new(FLAVORS[atoi(argv[3])], sizeof(int));
        MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    }
    /* So many give the window's collectives shared memory. */
    for (int i = 0; i < 100; i++)
        MPI_Win_fence(0, windows[FENCED].win);
    MPI_Win_lock_all(0, windows[UPDATED].win);
    MPI_Win_lock_all(0, windows[LOCKED].win);
    if (world_rank() == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, windows[QUEUED_FOR].win);
    if (is_victim) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, windows[HELD_ALONE].win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, windows[HELD_SHARED].win);
    }
    /* The victim goes on only once all have left the barrier. */
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 1; is_victim && i < world_size(); i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (is_victim)
        meet_fate(argv[2]);
    MPI_Send(NULL, 0, MPI_INT, victim, 0, MPI_COMM_WORLD);
    survive();
    if (world_rank() == 0) {
        fputs("all have survived\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    pause();
}
