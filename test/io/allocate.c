/* Without fallocate, preallocation fills holes, changes no byte, and reads nothing twice. */
// test: ranks=1,2 layouts=shm
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/file.h"
#include "support/pattern.h"

enum { SIZE = 9 << 20, PIECE = 700, STRIDE = 1000003 };

/* These take the place of the C library's. */
static size_t bytes_read, bytes_written;
static bool is_full;
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fallocate(int descriptor, int mode, off_t offset, off_t length)
{
    struct stat facts;
    CHECK_EQ(fstat(descriptor, &facts), 0);
    if (facts.st_nlink == 0) /* the library's shared memory */
        return (int)syscall(SYS_fallocate, descriptor, mode, offset, length);
    errno = EOPNOTSUPP;
    return -1;
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    bytes_read += size;
    return syscall(SYS_pread64, descriptor, bytes, size, offset);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    bytes_written += size;
    errno = ENOSPC;
    return is_full ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void test_mode(int access)
{
    MPI_File file;
    const int amode = access | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "scratch", amode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    char *model = allocate(SIZE), *actual = allocate(SIZE + 1);
    size_t data = 0;
    for (int at = 77; at < SIZE - 2 * STRIDE; at += STRIDE, data += PIECE) {
        pattern_fill(model + at, PIECE, at);
        if (world_rank() == world_size() - 1)
            MPI_File_write_at(file, at, model + at, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
    }

    bytes_read = bytes_written = 0;
    for (int part = 1; part <= 12; part++)
        CHECK_EQ(MPI_File_preallocate(file, SIZE / 12 * part), MPI_SUCCESS);
    CHECK_EQ(MPI_File_preallocate(file, 10), MPI_SUCCESS);
    CHECK(bytes_read <= SIZE);
    /* All but the sectors that hold data, each of which has some space already. */
    CHECK(world_rank() > 0 || (bytes_written <= SIZE - data && bytes_written >= SIZE - 3 * data));
    CHECK_EQ(read_scratch(actual, SIZE + 1), SIZE);
    CHECK(memcmp(actual, model, SIZE) == 0);

    is_full = true;
    CHECK_ERROR(MPI_File_preallocate(file, SIZE + 1), MPI_ERR_NO_SPACE, "allocate space");
    is_full = false;
    MPI_File_close(&file);
    free(model);
    free(actual);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_mode(MPI_MODE_WRONLY);
    test_mode(MPI_MODE_RDWR);
    MPI_Finalize();
}
