/* Random views, buffers, hints and calls, against a model that knows the owner of every byte. The
 * system cuts most transfers short, and interrupts many. */
// test: ranks=1,2,5
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/file.h"

enum { TRIALS = 120, MOST_PIECES = 40, MOST_BYTES = 1 << 16, UNTOUCHED = 0xee };

/* ---- A capricious system: these two take the place of the C library's ---- */

static ssize_t capriciously(long call, int descriptor, uintptr_t bytes, size_t size, off_t offset)
{
    static uint64_t seed;
    const int whim = random_below(&seed, 4);
    if (whim > 0)
        return syscall(call, descriptor, bytes, whim == 1 ? size : (size + 1) / 2, offset);
    errno = EINTR;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    return capriciously(SYS_pread64, descriptor, (uintptr_t)bytes, size, offset);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    return capriciously(SYS_pwrite64, descriptor, (uintptr_t)bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* ---- The model, which all ranks draw alike ---- */

typedef struct Trial {
    int disp, extent, tiles;
    int owners[MOST_BYTES];          /* of a tile's bytes; -1 in a hole */
    int offsets[MOST_BYTES], length; /* of this rank's stream, over all the tiles */
    int skipped, spacing; /* bytes at the stream's start; distance between bytes in memory */
    MPI_Datatype memory_type;
} Trial;

static Trial trial;
static unsigned char model[MOST_BYTES], actual[MOST_BYTES], buffer[2 * MOST_BYTES];

static void draw_view(MPI_File file, uint64_t *seed)
{
    const int longest = 1 + random_below(seed, 60), holes = random_below(seed, 2);
    int starts[MOST_PIECES], lengths[MOST_PIECES], own = 0;
    trial.disp = random_below(seed, 200);
    trial.tiles = 1 + random_below(seed, 20);
    trial.extent = 0;
    for (int pieces = 1 + random_below(seed, MOST_PIECES); pieces > 0; pieces--) {
        const int owner = random_below(seed, world_size() + holes) - holes;
        const int length = 1 + random_below(seed, longest);
        starts[own] = trial.extent;
        lengths[own] = length;
        own += owner == world_rank();
        for (int i = 0; i < length; i++)
            trial.owners[trial.extent++] = owner;
    }
    MPI_Datatype pieces, tile;
    MPI_Type_indexed(own, lengths, starts, MPI_BYTE, &pieces);
    MPI_Type_create_resized(pieces, 0, trial.extent, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, trial.disp, MPI_BYTE, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    MPI_Type_free(&pieces);
}

static void draw(MPI_File file, uint64_t *seed)
{
    draw_view(file, seed);
    set_hint(file, "cb_buffer_size", 200 + random_below(seed, 8000));
    set_hint(file, "cb_nodes", 1 + random_below(seed, world_size()));
    MPI_File_set_atomicity(file, random_below(seed, 8) == 0);
    trial.skipped = random_below(seed, 30);
    trial.spacing = 1 + (random_below(seed, 2) + world_rank()) % 2;
    MPI_Type_create_resized(MPI_BYTE, 0, trial.spacing, &trial.memory_type);
    MPI_Type_commit(&trial.memory_type);
}

/* Gives new values to the bytes that the ranks are about to write. */
static void change_model(uint64_t *seed)
{
    int *seen = allocate((size_t)world_size() * sizeof *seen);
    trial.length = 0;
    for (int i = 0; i < trial.tiles * trial.extent; i++) {
        const int owner = trial.owners[i % trial.extent], offset = trial.disp + i;
        if (owner < 0 || seen[owner]++ < trial.skipped)
            continue;
        model[offset] = (unsigned char)random_next(seed);
        if (owner == world_rank()) {
            buffer[(size_t)trial.length * trial.spacing] = model[offset];
            trial.offsets[trial.length++] = offset;
        }
    }
    free(seen);
}

/* ---- The calls. Each returns how many bytes it moved ---- */

static int write_somehow(MPI_File file, int way)
{
    const int at = trial.skipped, length = trial.length, half = length / 2;
    MPI_Datatype type = trial.memory_type;
    MPI_Status statuses[2] = {0};
    MPI_Request requests[2];
    if (way == 0) {
        MPI_File_write_at(file, at, buffer, length, type, statuses);
    } else if (way == 1) {
        MPI_File_write_at_all(file, at, buffer, length, type, statuses);
    } else {
        MPI_File_seek(file, at, MPI_SEEK_SET);
        MPI_File_iwrite_all(file, buffer, half, type, &requests[0]);
        MPI_File_iwrite_all(file, &buffer[(size_t)half * trial.spacing], length - half, type,
                            &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    return (int)(elements_in(&statuses[0], MPI_BYTE) + elements_in(&statuses[1], MPI_BYTE));
}

static int read_somehow(MPI_File file, int way)
{
    MPI_Status status;
    MPI_Request request;
    if (way == 0) {
        MPI_File_read_at(file, trial.skipped, buffer, trial.length, trial.memory_type, &status);
    } else if (way == 1) {
        MPI_File_read_at_all(file, trial.skipped, buffer, trial.length, trial.memory_type, &status);
    } else {
        MPI_File_iread_at_all(file, trial.skipped, buffer, trial.length, trial.memory_type,
                              &request);
        MPI_Wait(&request, &status);
    }
    return (int)elements_in(&status, MPI_BYTE);
}

/* ---- The trials ---- */

static void check_read(MPI_File file, int way, int file_size)
{
    int there = 0;
    while (there < trial.length && trial.offsets[there] < file_size)
        there++;
    memset(buffer, UNTOUCHED, sizeof buffer);
    CHECK_EQ(read_somehow(file, way), there);
    for (int i = 0; i < (trial.length + 1) * trial.spacing; i++) {
        const bool is_read = i % trial.spacing == 0 && i / trial.spacing < there;
        CHECK_EQ(buffer[i], is_read ? model[trial.offsets[i / trial.spacing]] : UNTOUCHED);
    }
    if (there == 0 || there == trial.length)
        return;
    MPI_Offset end, offset;
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &end);
    CHECK_EQ(end, trial.skipped + there);
    MPI_File_get_byte_offset(file, end, &offset);
    CHECK_EQ(offset, trial.offsets[there]);
}

static void run_trial(MPI_File file, uint64_t seed)
{
    draw(file, &seed);
    change_model(&seed);
    CHECK_EQ(write_somehow(file, random_below(&seed, 3)), trial.length);
    memset(actual, 0, sizeof actual);
    read_scratch(actual, sizeof actual);
    CHECK(memcmp(actual, model, sizeof model) == 0);

    const int size = random_below(&seed, 2) ? MOST_BYTES : random_below(&seed, MOST_BYTES / 8);
    MPI_File_set_size(file, size);
    memset(model + size, 0, (size_t)(MOST_BYTES - size));
    check_read(file, random_below(&seed, 3), size);
    MPI_Type_free(&trial.memory_type);
}

/* An argument is a smaller number of trials. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const uint64_t trials = argc > 1 ? strtoull(argv[1], NULL, 10) : TRIALS;
    MPI_File file = open_scratch();
    for (uint64_t seed = 0; seed < trials; seed++)
        run_trial(file, seed);
    MPI_File_close(&file);
    MPI_Finalize();
}
