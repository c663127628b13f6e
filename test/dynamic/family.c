/* For scripts: spawns one job after another, merges each into one communicator, and has all members
 * swap messages. So every job meets the earlier ones, though only the first has started it.
 *
 *     family [SIZE[@HOST]]...       "accept" or "connect" in place of a job meets another command
 *
 * Rank 0 prints the members' hosts, and while all are connected runs the command in $MEANWHILE. */
#include <unistd.h>

#include "support/pattern.h"

static MPI_Comm spawn(char **argv, const char *job, MPI_Comm all)
{
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "timeout", "40");
    if (strchr(job, '@'))
        MPI_Info_set(info, "host", strchr(job, '@') + 1);
    MPI_Comm_spawn(argv[0], argv + 1, (int)strtol(job, NULL, 10), info, 0, all, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return children;
}

/* The port stays open, and its name is in the link "port". */
static MPI_Comm meet(bool accepts, MPI_Comm all)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm others;
    if (accepts && world_rank() == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        CHECK_EQ(symlink(port, "port"), 0);
    }
    while (!accepts && readlink("port", port, sizeof port - 1) < 0)
        usleep(1000);
    (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, all, &others);
    return others;
}

static void take_in(MPI_Comm *all, MPI_Comm others, bool is_newcomer)
{
    enum { LENGTH = 400000 };
    static char out[LENGTH], in[LENGTH];
    int rank, size;
    MPI_Comm_free(all);
    MPI_Intercomm_merge(others, is_newcomer, all);
    MPI_Comm_disconnect(&others);
    MPI_Comm_rank(*all, &rank);
    MPI_Comm_size(*all, &size);
    pattern_fill(out, LENGTH, rank);
    for (int step = 1; step < size; step++) {
        const int from = (rank + size - step) % size;
        MPI_Sendrecv(out, LENGTH, MPI_BYTE, (rank + step) % size, 0, in, LENGTH, MPI_BYTE, from, 0,
                     *all, MPI_STATUS_IGNORE);
        pattern_check(in, LENGTH, from);
    }
}

static void report(MPI_Comm all)
{
    char own[64] = "", hosts[32][sizeof own];
    int rank, size;
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    CHECK(size <= COUNT_OF(hosts) && gethostname(own, sizeof own - 1) == 0);
    MPI_Gather(own, sizeof own, MPI_CHAR, hosts, sizeof own, MPI_CHAR, 0, all);
    if (rank != 0)
        return;
    printf("%d together:", size);
    for (int i = 0; i < size; i++)
        printf(" %s", hosts[i]);
    printf("\n");
    fflush(stdout);
    if (getenv("MEANWHILE"))
        CHECK_EQ(system(getenv("MEANWHILE")), 0); /* NOLINT(cert-env33-c) */
}

int main(int argc, char **argv)
{
    MPI_Comm all, parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        take_in(&all, parent, true);
    while (argv[1]) {
        const char *job = argv[1];
        argv[1] = argv[0];
        argv++; /* the children get the rest of the list */
        const bool accepts = strcmp(job, "accept") == 0, connects = strcmp(job, "connect") == 0;
        take_in(&all, accepts || connects ? meet(accepts, all) : spawn(argv, job, all), connects);
    }
    report(all);
    MPI_Comm_disconnect(&all);
    return MPI_Finalize();
}
