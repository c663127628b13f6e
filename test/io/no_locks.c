/* On an unknown file system that refuses locks, what needs them fails and the rest works.
 * unknown.sh runs it, with an argument if opening for writing needs them too. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/file.h"

/* Takes the place of the C library's. */
static bool refuses;
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fcntl(int descriptor, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    const long argument = va_arg(rest, long);
    va_end(rest);
    if (!refuses || (command != F_OFD_SETLK && command != F_OFD_SETLKW && command != F_OFD_GETLK))
        return (int)syscall(SYS_fcntl, descriptor, command, argument);
    errno = ENOLCK;
    return -1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    refuses = true;
    const int amode = MPI_MODE_CREATE | MPI_MODE_RDWR, own = 10 * argc + world_rank();
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    if (argc > 1) {
        CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "data", amode, info, &file),
                    MPI_ERR_UNSUPPORTED_OPERATION, "No locks available");
        MPI_Info_set(info, "sluice_coherent", "true");
    }
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "data", amode, info, &file), MPI_SUCCESS);
    MPI_Info_free(&info);
    CHECK_ERROR(MPI_File_set_atomicity(file, 1), MPI_ERR_UNSUPPORTED_OPERATION, "atomic mode");
    CHECK_EQ(MPI_File_write_ordered(file, &own, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);

    int numbers[2];
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), 0);
    CHECK_EQ(MPI_File_read(file, numbers, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(numbers[0] == 10 * argc && numbers[1] == 10 * argc + 1);
    MPI_File_close(&file);

    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "/dev/null", amode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    CHECK_EQ(MPI_File_set_atomicity(file, 1), MPI_SUCCESS);
    CHECK_EQ(MPI_File_write(file, &own, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);
    MPI_Finalize();
}
