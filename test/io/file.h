/* What the tests of I/O share. */
#ifndef SLUICE_TEST_FILE_H
#define SLUICE_TEST_FILE_H

#include "support/check.h"

/* A new file of all ranks. Any error on it ends the test. */
static inline MPI_File open_scratch(void)
{
    MPI_File file;
    const int amode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "scratch", amode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static inline void set_hint(MPI_File file, const char *key, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, text);
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
}

/* Deals the file's elements out to the ranks in turn. */
static inline void interleave(MPI_File file, MPI_Offset start, MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    MPI_Datatype tile;
    MPI_Type_create_resized(type, 0, (MPI_Aint)size * world_size(), &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, start + (MPI_Offset)size * world_rank(), type, tile, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&tile);
}

static inline MPI_Count elements_in(const MPI_Status *status, MPI_Datatype type)
{
    MPI_Count count;
    MPI_Get_elements_c(status, type, &count);
    return count;
}

/* The file's first `size` bytes, or fewer, read without MPI between two barriers. Where it is on
 * a server, SERVED names the server's own copy. */
static inline size_t read_scratch(void *bytes, size_t size)
{
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *stream = fopen(getenv("SERVED") ? getenv("SERVED") : "scratch", "rb");
    CHECK(stream != NULL);
    const size_t got = fread(bytes, 1, size, stream);
    fclose(stream);
    MPI_Barrier(MPI_COMM_WORLD);
    return got;
}

#endif
