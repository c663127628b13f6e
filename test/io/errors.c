/* Each failure has its class and its path, on every rank, and reaches the right handler. */
// test: ranks=1,3 layouts=shm,ucx
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/file.h"

static int values[4096], handled;
static MPI_Status status;

/* Takes the place of the C library's. */
static int forced_cause, writes;
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    writes++;
    errno = forced_cause;
    return forced_cause ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

static void count_error(MPI_File *file, int *code, ...)
{
    handled += *file == MPI_FILE_NULL && *code != MPI_SUCCESS;
    *code = handled > 3 ? MPI_SUCCESS : *code;
}

static int try_open(const char *path, int amode)
{
    MPI_File file;
    const int error = MPI_File_open(MPI_COMM_WORLD, path, amode, MPI_INFO_NULL, &file);
    CHECK(file == MPI_FILE_NULL);
    return error;
}

static void test_opening(void)
{
    MPI_Errhandler handler;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    CHECK_ERROR(try_open("absent", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE, "\"absent\"");
    CHECK_ERROR(MPI_File_delete("absent", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, "\"absent\"");
    CHECK_ERROR(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE, "fh");
    CHECK_EQ(handled, 3);
    CHECK_EQ(try_open("absent", MPI_MODE_RDONLY), MPI_SUCCESS); /* as the handler has it */
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);

    CHECK_ERROR(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, "directory");
    CHECK_ERROR(try_open("scratch", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL),
                MPI_ERR_FILE_EXISTS, "\"scratch\"");
    CHECK_ERROR(try_open("scratch", MPI_MODE_RDWR | MPI_MODE_RDONLY), MPI_ERR_AMODE, "exactly one");
    if (world_size() == 1)
        return;
    CHECK_ERROR(try_open(world_rank() == 1 ? "absent" : "scratch", MPI_MODE_RDONLY),
                MPI_ERR_NO_SUCH_FILE, "\"absent\"");
    CHECK_ERROR(try_open("scratch", world_rank() ? MPI_MODE_RDWR : MPI_MODE_RDONLY),
                MPI_ERR_NOT_SAME, "amode");
}

static void test_denied(void)
{
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "file_perm", "0000");
    if (world_rank() == 0) {
        MPI_File_open(MPI_COMM_SELF, "secret", MPI_MODE_WRONLY | MPI_MODE_CREATE, info, &file);
        CHECK_ERROR(MPI_File_read(file, values, 1, MPI_INT, &status), MPI_ERR_ACCESS, "WRONLY");
        MPI_File_close(&file);
    }
    MPI_Info_free(&info);
    /* Root is denied nothing, so its files are opened as nobody's for a while. */
    const long user = syscall(SYS_setfsuid, 65534);
    CHECK_ERROR(try_open("secret", MPI_MODE_RDONLY), MPI_ERR_ACCESS, "\"secret\"");
    syscall(SYS_setfsuid, user);
}

static void test_full_disk(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    CHECK_ERROR(MPI_File_write(file, values, 9, MPI_INT, &status), MPI_ERR_NO_SPACE, "/dev/full");
    CHECK_EQ(elements_in(&status, MPI_INT), 0);
    CHECK_ERROR(MPI_File_write_all(file, values, world_rank() == 0, MPI_INT, &status),
                MPI_ERR_NO_SPACE, "/dev/full");
    interleave(file, 0, MPI_INT);
    MPI_File_iwrite_all(file, values, COUNT_OF(values), MPI_INT, &request);
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE, "/dev/full");
    MPI_File_close(&file);
}

/* Only an aggregator writes, once; and when it cannot, the others hear of it. */
static void test_aggregator(MPI_File file)
{
    interleave(file, 0, MPI_INT);
    writes = 0;
    CHECK_EQ(MPI_File_write_all(file, values, COUNT_OF(values), MPI_INT, &status), MPI_SUCCESS);
    CHECK_EQ(writes, world_rank() == 0);
    set_hint(file, "cb_buffer_size", 1000);
    forced_cause = world_rank() == world_size() - 1 ? EDQUOT : 0;
    CHECK_ERROR(MPI_File_write_all(file, values, COUNT_OF(values), MPI_INT, &status), MPI_ERR_QUOTA,
                "\"scratch\"");
    CHECK_EQ(elements_in(&status, MPI_INT), 0);
    forced_cause = 0;
}

static void test_misuse(MPI_File file)
{
    const bool is_first = world_rank() == 0;
    CHECK_ERROR(MPI_File_write_at_all(file, -is_first, values, 9, MPI_INT, &status),
                is_first ? MPI_ERR_ARG : MPI_ERR_IO, is_first ? "offset" : "rank 0");
    CHECK_ERROR(MPI_File_write_at(file, INT64_MAX / 2, values, 1, MPI_INT, &status), MPI_ERR_ARG,
                "beyond");
    CHECK_ERROR(MPI_File_write(file, values, 3, MPI_BYTE, &status), MPI_ERR_TYPE, "etypes");
    CHECK_ERROR(MPI_File_read_all_end(file, values, &status), MPI_ERR_IO, "no split collective");
    CHECK_ERROR(MPI_File_seek(file, 0, -7), MPI_ERR_ARG, "whence");
    CHECK_ERROR(MPI_File_set_size(file, -1), MPI_ERR_ARG, "size");
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "odd", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP, "odd");
    MPI_Datatype backwards;
    MPI_Type_create_indexed_block(2, 1, (int[]){3, 0}, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, backwards, "native", MPI_INFO_NULL), MPI_ERR_IO,
                "decrease");
    MPI_Type_free(&backwards);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_File file = open_scratch();
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    test_opening();
    test_denied();
    test_full_disk();
    test_aggregator(file);
    test_misuse(file);
    MPI_File_close(&file);
    CHECK(access("scratch", F_OK) != 0);
    MPI_Finalize();
}
