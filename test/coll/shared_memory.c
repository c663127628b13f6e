// Which communicators get shared memory for their collectives, how much, and that it comes back.
// test: ranks=3 layouts=shm abis=mpich
#include <sys/resource.h>

#include "forms.h"

enum { MANY = 100000, MOST_ARENAS = 16 };

static long mapped_bytes(const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    long total = 0;
    for (char line[1024], *dash; fgets(line, sizeof line, maps);) {
        const unsigned long start = strtoul(line, &dash, 16);
        if (strstr(line, name))
            total += (long)(strtoul(dash + 1, NULL, 16) - start);
    }
    fclose(maps);
    return total;
}

/* The leader frees an arena once it has seen the others finish with it. */
static long shared_bytes(void)
{
    int flag;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    return mapped_bytes("/memfd:");
}

static void check_sum(MPI_Comm comm, int value)
{
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, value * world_size());
}

static MPI_Comm new_busy_comm(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    make_busy(comm);
    return comm;
}

static void idle_communicators_cost_nothing(long base)
{
    MPI_Comm *comms = allocate(MANY * sizeof *comms);
    for (int i = 0; i < MANY; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < MANY; i += 97)
        check_sum(comms[i], i);
    CHECK_EQ(shared_bytes(), base);
    for (int i = 0; i < MANY; i++)
        MPI_Comm_free(&comms[i]);
    free(comms);
}

static void busy_communicators_are_bounded(long base, long arena)
{
    MPI_Comm comms[2 * MOST_ARENAS];
    for (int i = 0; i < COUNT_OF(comms); i++)
        comms[i] = new_busy_comm();
    CHECK_EQ(shared_bytes(), base + (MOST_ARENAS - 1) * arena); /* MPI_COMM_WORLD has one */
    for (int i = 0; i < COUNT_OF(comms); i++) {
        check_sum(comms[i], i);
        MPI_Comm_free(&comms[i]);
    }
    CHECK_EQ(shared_bytes(), base);
}

static void persistent_requests_leave_room(long base, long arena)
{
    MPI_Request requests[2 * MOST_ARENAS];
    for (int i = 0; i < COUNT_OF(requests); i++)
        MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[i]);
    CHECK_EQ(shared_bytes(), base + (MOST_ARENAS / 2 - 1) * arena);
    MPI_Startall(COUNT_OF(requests), requests);
    for (int i = 0; i < COUNT_OF(requests); i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
    }
    CHECK_EQ(shared_bytes(), base);
}

/* One rank has no address space for the arena. All go on by messages, and try again later. */
static void one_rank_cannot_map(int victim, long base, long arena)
{
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    const struct rlimit tight = {(rlim_t)(mapped_bytes("") + arena / 2), usual.rlim_max};
    CHECK(setrlimit(RLIMIT_AS, world_rank() == victim ? &tight : &usual) == 0);
    MPI_Comm comm = new_busy_comm();
    check_sum(comm, victim);
    CHECK(setrlimit(RLIMIT_AS, &usual) == 0);
    CHECK_EQ(shared_bytes(), base);

    make_busy(comm);
    CHECK_EQ(shared_bytes(), base + arena);
    check_sum(comm, victim);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    make_busy(MPI_COMM_WORLD);
    const long base = shared_bytes();
    MPI_Comm comm = new_busy_comm();
    const long arena = shared_bytes() - base;
    /* Each rank has two parts of at most 2 MiB, and there is one that all have in common. */
    CHECK(arena > 0 && arena < (2 * world_size() + 1) * 2100 * 1024L);
    MPI_Comm_free(&comm);

    idle_communicators_cost_nothing(base);
    busy_communicators_are_bounded(base, arena);
    persistent_requests_leave_room(base, arena);
    one_rank_cannot_map(0, base, arena);
    one_rank_cannot_map(2, base, arena);
    return MPI_Finalize();
}
