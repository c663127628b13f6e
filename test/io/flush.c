/* Closing flushes what was written, unless a hint waives that, and a failure reaches every rank. */
// test: ranks=1,3 layouts=shm
#include <errno.h>
#include <unistd.h>

#include "io/file.h"

/* Takes the place of the C library's. */
static int forced_cause, flushes;
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fsync(int descriptor)
{
    (void)descriptor;
    flushes++;
    errno = forced_cause;
    return forced_cause ? -1 : 0;
}

static MPI_File open_data(const char *flush_on_close)
{
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    if (flush_on_close)
        MPI_Info_set(info, "sluice_flush_on_close", flush_on_close);
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file),
             0);
    MPI_Info_free(&info);
    return file;
}

static int flushes_in_close(MPI_File file)
{
    flushes = 0;
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);
    return flushes;
}

static MPI_File written(MPI_File file)
{
    MPI_File_write_at(file, world_rank(), "x", 1, MPI_BYTE, MPI_STATUS_IGNORE);
    return file;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    CHECK_EQ(flushes_in_close(open_data(NULL)), 0);
    CHECK_EQ(flushes_in_close(written(open_data(NULL))), 1);
    CHECK_EQ(flushes_in_close(written(open_data("false"))), 0);
    CHECK_EQ(flushes_in_close(written(open_data("perhaps"))), 1);

    MPI_File file = written(open_data("false"));
    flushes = 0;
    MPI_File_sync(file);
    CHECK_EQ(flushes, 1);
    MPI_File_close(&file);

    file = written(open_data(NULL));
    MPI_File_sync(file);
    CHECK_EQ(flushes_in_close(file), 0);

    file = open_data(NULL);
    MPI_File_set_size(file, 10);
    CHECK_EQ(flushes_in_close(file), world_rank() == 0);

    /* Rank 0 writes for the others, and has nothing of its own. */
    file = open_data(NULL);
    interleave(file, 0, MPI_INT);
    const bool gives = world_rank() > 0 || world_size() == 1;
    MPI_File_write_all(file, (int[4]){0}, gives ? 4 : 0, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(flushes_in_close(file), world_rank() == 0);

    forced_cause = EOPNOTSUPP;
    CHECK_EQ(flushes_in_close(written(open_data(NULL))), 1);

    file = written(open_data(NULL));
    forced_cause = world_rank() == world_size() - 1 ? ENOSPC : 0;
    CHECK_ERROR(MPI_File_close(&file), MPI_ERR_NO_SPACE, "cannot flush \"data\"");
    CHECK(file == MPI_FILE_NULL);
    MPI_Finalize();
}
