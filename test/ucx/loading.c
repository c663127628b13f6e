// test: ranks=2 abis=mpich
/* UCX is loaded only if a peer needs it, and leaves the signals and the environment alone. */
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

static void on_signal(int number)
{
    (void)number;
}

static int count_variables(void)
{
    int count = 0;
    for (char **variable = environ; *variable; variable++)
        count += strncmp(*variable, "UCX_", 4) == 0;
    return count;
}

/* The library takes the crashes that nobody handles, to say where they were. */
static bool is_in_sluice(void (*handler)(int))
{
    Dl_info place;
    return dladdr((void *)handler, &place) && strstr(place.dli_fname, "libmpi");
}

int main(int argc, char **argv)
{
    struct sigaction before[SIGSYS + 1], after;
    signal(SIGHUP, on_signal);
    signal(SIGSEGV, on_signal);
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    const int variables = count_variables();

    MPI_Init(&argc, &argv);
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);

    const bool is_loaded = dlopen("libucs.so.0", RTLD_NOW | RTLD_NOLOAD) != NULL;
    CHECK_EQ(is_loaded, neighbours < world_size());
    CHECK_EQ(count_variables(), variables);
    for (int number = 1; number <= SIGSYS; number++) {
        sigaction(number, NULL, &after);
        const bool is_ours = before[number].sa_handler == SIG_DFL && is_in_sluice(after.sa_handler);
        if (after.sa_handler != before[number].sa_handler && !is_ours)
            FAIL("the handler of signal %d has changed", number);
    }
    return MPI_Finalize();
}
