/* Offsets, views and single transfers above 2 GiB, on a sparse file and with little memory. */
// test: ranks=2 layouts=shm abis=mpich timeout=120 slow
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.h"

static const MPI_Count GIB = 1 << 30, PIECE = 4 << 20;
static MPI_Status status;

/* A view of a million million pieces, and then pieces that are a GiB apart. */
static void test_huge_views(MPI_File file)
{
    int out[] = {world_rank(), 11, 12, 13}, in[COUNT_OF(out)];
    const MPI_Count counts[] = {1000000000000, 8}, strides[] = {8, GIB}, offsets[] = {GIB, 2};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        MPI_Datatype tile;
        MPI_Type_create_hvector_c(counts[i], 1, strides[i], MPI_INT, &tile);
        MPI_Type_commit(&tile);
        MPI_File_set_size(file, 0);
        MPI_File_set_view(file, world_rank() * 4L, MPI_INT, tile, "native", MPI_INFO_NULL);
        MPI_Type_free(&tile);
        MPI_File_write_at_all(file, offsets[i], out, COUNT_OF(out), MPI_INT, &status);
        MPI_File_seek(file, -COUNT_OF(out), MPI_SEEK_END);
        MPI_File_read_all(file, in, COUNT_OF(in), MPI_INT, &status);
        CHECK(memcmp(in, out, sizeof in) == 0);
        MPI_Offset size;
        MPI_File_get_size(file, &size);
        CHECK_EQ(size, (offsets[i] + 3) * strides[i] + 8);
    }
}

/* `size` bytes that are the same few pages again and again. */
static char *map_repeatedly(MPI_Count size)
{
    const int pages = memfd_create("pages", 0);
    CHECK_EQ(ftruncate(pages, PIECE), 0);
    char *memory = mmap(NULL, (size_t)size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    for (MPI_Count at = 0; at < size; at += PIECE)
        CHECK(mmap(memory + at, (size_t)PIECE, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, pages, 0) != MAP_FAILED);
    return memory;
}

/* Linux moves less than 2 GiB in one system call. */
static void test_huge_transfers(void)
{
    const MPI_Count size = 2 * GIB + PIECE;
    char *memory = map_repeatedly(size);
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, "sparse",
                  MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, size - 4, "last", 4, MPI_CHAR, &status);
    CHECK_EQ(MPI_File_read_c(file, memory, size, MPI_CHAR, &status), MPI_SUCCESS);
    CHECK_EQ(elements_in(&status, MPI_CHAR), size);
    CHECK(memcmp(memory + size - 4, "last", 4) == 0);
    MPI_File_close(&file);

    MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    CHECK_EQ(MPI_File_write_c(file, memory, size, MPI_CHAR, &status), MPI_SUCCESS);
    CHECK_EQ(elements_in(&status, MPI_CHAR), size);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_File file = open_scratch();
    test_huge_views(file);
    MPI_File_close(&file);
    if (world_rank() == 0)
        test_huge_transfers();
    MPI_Finalize();
}
