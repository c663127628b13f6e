/* Spawning and disconnecting again and again takes no more descriptors, mappings or memory, and a
 * group that is kept meanwhile does not come to name other processes. */
// test: ranks=1 abis=mpich timeout=240
#include <glob.h>
#include <malloc.h>
#include <unistd.h>

#include "support/check.h"

enum { CHILDREN = 3, ROUNDS = 60 };

static size_t count_files(const char *pattern)
{
    glob_t files;
    CHECK_EQ(glob(pattern, GLOB_NOSORT, NULL, &files), 0);
    const size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

static int count_shared_rings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, "sluice-pair") != NULL;
    fclose(maps);
    return count;
}

/* The last child never talks to the parent. */
static void talk(MPI_Comm *other, bool is_child)
{
    int number = world_rank();
    if (is_child && number < CHILDREN - 1)
        MPI_Send(&number, 1, MPI_INT, 0, 0, *other);
    for (int rank = 0; !is_child && rank < CHILDREN - 1; rank++) {
        MPI_Recv(&number, 1, MPI_INT, rank, 0, *other, MPI_STATUS_IGNORE);
        CHECK_EQ(number, rank);
    }
    MPI_Comm_disconnect(other);
}

static MPI_Group spawn_once(const char *program)
{
    MPI_Comm children;
    MPI_Group group;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_remote_group(children, &group);
    talk(&children, false);
    /* Their ends show while we are in MPI. */
    for (int flag; count_shared_rings() > 0; usleep(1000))
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    return group;
}

/* Returns the least that the heap held, since ended peers are forgotten in batches. */
static size_t spawn_often(const char *program, MPI_Group first)
{
    size_t least = SIZE_MAX;
    for (int round = 0; round < ROUNDS / 2; round++) {
        MPI_Group group = spawn_once(program), common;
        MPI_Group_intersection(group, first, &common);
        CHECK(common == MPI_GROUP_EMPTY);
        MPI_Group_free(&group);
        const size_t used = mallinfo2().uordblks;
        least = round >= ROUNDS / 4 && used < least ? used : least;
    }
    return least;
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        talk(&parent, true);
        return MPI_Finalize();
    }
    MPI_Group first = spawn_once(argv[0]);
    const size_t early_heap = spawn_often(argv[0], first);
    const size_t early_descriptors = count_files("/proc/self/fd/*");
    const size_t late_heap = spawn_often(argv[0], first);
    /* A peer that stayed would take over 400 bytes. */
    if (late_heap > early_heap + (size_t)ROUNDS / 2 * CHILDREN * 150)
        FAIL("the heap grew from %zu to %zu bytes", early_heap, late_heap);
    CHECK(count_files("/proc/self/fd/*") <= early_descriptors + 2); /* those to sleep on */
    MPI_Group_free(&first);
    return MPI_Finalize();
}
