/* A collective's work follows its data and not their span, and dense data after sparse is gathered
 * again. Seeded mixtures of the two give the right bytes. */
// test: ranks=2,4 layouts=shm,mixed abis=mpich
#include <sys/syscall.h>
#include <unistd.h>

#include "io/file.h"

enum { MOST = 100000, FAR = 5 << 20 };

/* This rank's values, each of which is its own offset plus a salt. */
static MPI_Aint offsets[MOST];
static int64_t values[2 * MOST];
static int count;

/* These take the place of the C library's. A rank goes to another's offset only in a round. */
static size_t calls, bytes_moved, calls_for_others;

static int compare(const void *a, const void *b)
{
    return (*(MPI_Aint *)a > *(MPI_Aint *)b) - (*(MPI_Aint *)a < *(MPI_Aint *)b);
}

static ssize_t counted(long call, int descriptor, uintptr_t bytes, size_t size, MPI_Aint offset)
{
    calls++;
    bytes_moved += size;
    calls_for_others += !bsearch(&offset, offsets, (size_t)count, sizeof offset, compare);
    return syscall(call, descriptor, bytes, size, offset);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    return counted(SYS_pread64, descriptor, (uintptr_t)bytes, size, offset);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    return counted(SYS_pwrite64, descriptor, (uintptr_t)bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* Deals out values that are `gap` apart, in turn or all to one rank. Returns where they end. */
static MPI_Aint deal(MPI_Aint at, int number, MPI_Aint gap, int owner)
{
    for (int i = 0; i < number; i++, at += gap)
        if ((owner < 0 ? i % world_size() : owner) == world_rank())
            offsets[count++] = at;
    return at;
}

static void move(MPI_File file, bool writes, bool blocks, MPI_Datatype type, int wanted)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    if (blocks && writes)
        MPI_File_write_at_all(file, 0, values, count, type, &status);
    else if (blocks)
        MPI_File_read_at_all(file, 0, values, count, type, &status);
    else if (writes)
        MPI_File_iwrite_at_all(file, 0, values, count, type, &request);
    else
        MPI_File_iread_at_all(file, 0, values, count, type, &request);
    if (!blocks)
        MPI_Wait(&request, &status);
    CHECK_EQ(elements_in(&status, MPI_INT64_T), wanted);
}

/* Writes, cuts the file at `end`, and reads. `salt` also chooses the manner. */
static void round_trip(MPI_File file, MPI_Aint end, int salt)
{
    const size_t spacing = 1 + (size_t)salt % 2;
    MPI_Datatype tile, type;
    MPI_Type_create_hindexed_block(count, 1, offsets, MPI_INT64_T, &tile);
    MPI_Type_create_resized(MPI_INT64_T, 0, (MPI_Aint)(spacing * sizeof *values), &type);
    MPI_Type_commit(&tile);
    MPI_Type_commit(&type);
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 0, MPI_INT64_T, tile, "native", MPI_INFO_NULL);
    int there = 0;
    for (int i = 0; i < count; i++) {
        values[i * spacing] = offsets[i] + salt;
        there += offsets[i] < end;
    }
    calls = bytes_moved = calls_for_others = 0;
    move(file, true, salt & 2, type, count);
    MPI_File_set_size(file, end);
    memset(values, -1, sizeof values);
    move(file, false, salt & 4, type, there);
    for (int i = 0; i < count; i++)
        CHECK_EQ(values[i * spacing], i < there ? offsets[i] + salt : -1);
    MPI_Type_free(&tile);
    MPI_Type_free(&type);
    count = 0;
}

static void test_costs(MPI_File file)
{
    enum { SPARSE = 2000 };
    round_trip(file, deal(0, SPARSE, FAR, -1), 6);
    CHECK(calls_for_others < 50);

    set_hint(file, "cb_buffer_size", 1 << 30);
    round_trip(file, deal(0, SPARSE, FAR, -1), 0);
    CHECK(bytes_moved <= 2 * sizeof *values * SPARSE);
    set_hint(file, "cb_buffer_size", 1 << 20);

    round_trip(file, deal(deal(0, 100, FAR, -1), MOST / 2, sizeof *values, -1), 7);
    CHECK(calls < 1000);
}

static void test_mixture(MPI_File file, uint64_t seed)
{
    const int salt = (int)seed;
    MPI_Aint at = 0, end = 0;
    for (int stretch = 0; stretch < 6; stretch++) {
        const MPI_Aint gap = (MPI_Aint)sizeof *values << random_below(&seed, 20);
        const int number = 1 + random_below(&seed, gap < 100 ? 8000 : 150);
        const int owner = random_below(&seed, 2 * world_size()) - world_size();
        end = at;
        at = deal(at, number, gap, owner);
    }
    set_hint(file, "cb_buffer_size", 4096 << random_below(&seed, 12));
    set_hint(file, "cb_nodes", 1 + random_below(&seed, world_size()));
    round_trip(file, random_below(&seed, 2) ? at : end, salt);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_File file = open_scratch();
    test_costs(file);
    for (uint64_t seed = 0; seed < 24; seed++)
        test_mixture(file, seed);
    MPI_File_close(&file);
    MPI_Finalize();
}
