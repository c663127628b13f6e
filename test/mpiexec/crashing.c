/* Rank 1 fails in the way that the first argument names, at the line that is marked so. With a
 * second argument rank 0 writes to its window meanwhile, sees it die, and fails in that way. */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

/* NOLINTBEGIN: these are the faults under test */
static char *volatile nowhere;

static int recurse(volatile char *above)
{
    volatile char here[1000] = {*above};
    return nowhere ? 0 : recurse(here) + here[1];
}

static void own_handler(int number)
{
    (void)number;
    _exit(write(STDOUT_FILENO, "handled\n", 8) == 8 ? 42 : 1);
}

static void (*earlier_handler)(int);

/* It passes on only the number, as one that knows only signal() does. */
static void chaining_handler(int number)
{
    ((void (*)(int, void *, void *))(void (*)(void))earlier_handler)(number, NULL, NULL);
}

__attribute__((noinline)) static void fail_by(const char *way)
{
    if (strcmp(way, "store") == 0 || strcmp(way, "handled") == 0)
        *nowhere = 1; /* store */
    if (strcmp(way, "abort") == 0)
        abort(); /* abort */
    if (strcmp(way, "inside") == 0)
        MPI_Comm_rank(MPI_COMM_WORLD, (int *)(nowhere + 8)); /* inside */
    if (strcmp(way, "error") == 0)
        MPI_Send(way, 1, MPI_CHAR, 99, 0, MPI_COMM_WORLD); /* error */
    if (strcmp(way, "overflow") == 0)
        recurse(&(char){0});
    if (strcmp(way, "chained") == 0) {
        earlier_handler = signal(SIGFPE, chaining_handler);
        raise(SIGFPE);
    }
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "mpi_abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    _exit(5);
}
/* NOLINTEND */

static void watch_rank_1_die(const char *own_way)
{
    static char window[65536], data[65536];
    MPI_Win win;
    MPI_Win_create(window, sizeof window, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 1)
        return;
    while (MPI_Put(data, sizeof data, MPI_BYTE, 1, 0, sizeof data, MPI_BYTE, win) == MPI_SUCCESS &&
           MPI_Win_flush(1, win) == MPI_SUCCESS)
        continue;
    fail_by(own_way);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "handled") == 0)
        signal(SIGSEGV, own_handler);
    printf("before\n");
    MPI_Init(&argc, &argv);
    if (argc > 2)
        watch_rank_1_die(argv[2]);
    if (world_rank() == world_size() - 1) {
        printf("last words\n");
        fail_by(argv[1]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return 1;
}
