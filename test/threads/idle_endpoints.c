/* Idle communicators on endpoints of their own take no shared memory, even when they are polled.
 * Only making the node's file longer takes a page, once for each endpoint. */
// test: ranks=3 layouts=shm abis=mpich env=SLUICE_ENDPOINTS=64
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/check.h"

/* The slack is for what the world takes as the ranks agree on the duplicates. */
enum { ENDPOINTS = 64, COUNT = 8 * ENDPOINTS, SLACK_PAGES = 50 };

/* Unlike a rank's resident size, this has the pages that any of them has touched. */
static long pages_in_use(void)
{
    glob_t descriptors;
    long bytes = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(glob("/proc/self/fd/*", 0, NULL, &descriptors), 0);
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        char name[256] = "";
        struct stat file;
        if (readlink(descriptors.gl_pathv[i], name, sizeof name - 1) > 0 &&
            strstr(name, "memfd:") && stat(descriptors.gl_pathv[i], &file) == 0)
            bytes += file.st_blocks * 512;
    }
    globfree(&descriptors);
    MPI_Barrier(MPI_COMM_WORLD);
    return bytes / getpagesize();
}

int main(void)
{
    static MPI_Comm comms[COUNT];
    int provided, found;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    const long at_start = pages_in_use();
    for (int i = 0; i < COUNT; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Iprobe(MPI_ANY_SOURCE, 0, comms[i], &found, MPI_STATUS_IGNORE);
    }
    const long when_idle = pages_in_use();
    if (when_idle - at_start > ENDPOINTS + SLACK_PAGES)
        FAIL("idle communicators have taken %ld pages", when_idle - at_start);

    /* They do have rings of their own, and those would have been counted. */
    const int rank = world_rank(), size = world_size();
    for (int i = 0; i < COUNT; i++) {
        int value = i;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, comms[i],
                             MPI_STATUS_IGNORE);
        CHECK_EQ(value, i);
    }
    CHECK(pages_in_use() - when_idle >= (long)size * (ENDPOINTS - 1));
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
