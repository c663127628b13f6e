/* A rank whose address space has no room for another endpoint's shared memory fails no constructor:
 * all ranks then leave the new communicator or window on endpoint 0. */
// test: ranks=3 layouts=shm abis=mpich unsanitized
#include <sys/resource.h>
#include <unistd.h>

#include "support/check.h"

/* Enough for malloc and for a window's locks, but not for the rings and lanes of three ranks. */
enum { SLACK = 384 * 1024 };
enum { COMMS = 4 };

static rlim_t address_space_in_use(void)
{
    unsigned long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fscanf(statm, "%lu", &pages) == 1);
    fclose(statm);
    return pages * (rlim_t)getpagesize();
}

static void use(MPI_Comm comm)
{
    const int rank = world_rank(), size = world_size(), before = (rank + size - 1) % size;
    int received = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, before, 0, comm,
                 MPI_STATUS_IGNORE);
    CHECK_EQ(received, before);
}

static void use_a_window(void)
{
    int count = 0;
    MPI_Win window;
    MPI_Win_create(&count, sizeof count, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    for (int target = 0; target < world_size(); target++)
        MPI_Accumulate(&(int){1}, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(count, world_size());
    MPI_Win_free(&window);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    use(MPI_COMM_WORLD);

    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    const struct rlimit tight = {address_space_in_use() + SLACK, usual.rlim_max};
    CHECK(setrlimit(RLIMIT_AS, world_rank() == 1 ? &tight : &usual) == 0);
    MPI_Comm comms[COMMS];
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comms[1]);
    use(comms[0]);
    use(comms[1]);
    use_a_window();
    CHECK(setrlimit(RLIMIT_AS, &usual) == 0);

    /* Once there is room again, new communicators work beside the old. */
    MPI_Comm_dup(comms[0], &comms[2]);
    MPI_Comm_dup(comms[1], &comms[3]);
    for (int i = 0; i < COMMS; i++) {
        use(comms[i]);
        MPI_Comm_free(&comms[i]);
    }
    return MPI_Finalize();
}
